// Whether a file is what it seems to be.
#include "base/os/file.h"
#include "base/os/windows/open.h"

#include <aclapi.h>

static bool is_own(HANDLE file)
{
    PSID owner = NULL;
    PSECURITY_DESCRIPTOR descriptor = NULL;
    TINE_AUTO_FREE TOKEN_USER *user = tine_process_user(GetCurrentProcess());
    bool is_trusted =
        GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL, NULL,
                        &descriptor) == ERROR_SUCCESS &&
        owner && user &&
        (EqualSid(owner, user->User.Sid) || IsWellKnownSid(owner, WinBuiltinAdministratorsSid) ||
         IsWellKnownSid(owner, WinLocalSystemSid));
    LocalFree(descriptor);
    return is_trusted;
}

// No archive or copy brings along a file's number.
bool tine_file_seal(const char *path, tine_buffer *to)
{
    TINE_AUTO_HANDLE file =
        tine_open_existing(path, FILE_READ_ATTRIBUTES | READ_CONTROL, FILE_FLAG_OPEN_REPARSE_POINT);
    FILE_BASIC_INFO times = {0};
    BY_HANDLE_FILE_INFORMATION facts = {0};
    bool exists = file != INVALID_HANDLE_VALUE && GetFileInformationByHandle(file, &facts) &&
                  GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof times);
    tine_buffer_printf(to, "%lx:%lx:%lx %lld\n", facts.dwVolumeSerialNumber, facts.nFileIndexHigh,
                       facts.nFileIndexLow, times.ChangeTime.QuadPart);
    return !exists || is_own(file);
}
