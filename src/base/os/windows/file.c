#include "base/os/file.h"

#include "base/os/clock.h"
#include "base/os/path.h"
#include "base/os/windows/open.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define TICKS_TO_1970 UINT64_C(116444736000000000)
#define MOST_AT_ONCE ((size_t)1 << 30)
// A lock bars reading, so it is on a byte that no file will reach.
#define LOCKED_BYTE (&(OVERLAPPED){.OffsetHigh = 1u << 30})

struct tine_appender {
    HANDLE file;
    int64_t size;
    char *path;
};

// Merely opening a device or a pipe can have effects.
static bool is_device(const wchar_t *path)
{
    bool is_special = wcsncmp(path, L"\\\\?\\", 4) == 0 || wcsncmp(path, L"\\\\.\\", 4) == 0;
    if (!is_special || (path[4] && path[5] == L':' && path[6] == L'\\'))
        return false;
    const wchar_t *share = _wcsnicmp(path + 4, L"UNC\\", 4) == 0 ? wcschr(path + 8, L'\\') : NULL;
    return !share || _wcsnicmp(share, L"\\pipe\\", 6) == 0;
}

HANDLE tine_open_existing(const char *path, DWORD access, DWORD flags)
{
    wchar_t *wide = tine_wide_path(path);
    bool is_refused = is_device(wide);
    HANDLE file = is_refused ? INVALID_HANDLE_VALUE
                             : CreateFileW(wide, access, SHARE_ALL, NULL, OPEN_EXISTING,
                                           FILE_FLAG_BACKUP_SEMANTICS | flags, NULL);
    DWORD last = is_refused ? ERROR_BAD_DEVICE : GetLastError();
    free(wide);
    SetLastError(last);
    return file;
}

static tine_file_info examine(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &facts))
        return (tine_file_info){.kind = TINE_FILE_OTHER};
    uint64_t written = tine_filetime_ticks(facts.ftLastWriteTime);
    return (tine_file_info){
        .kind = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? TINE_FILE_FOLDER
                                                                  : TINE_FILE_REGULAR,
        .size = (uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
        .modified = written > TICKS_TO_1970 ? (written - TICKS_TO_1970) * TINE_TICK : 0,
        .device = facts.dwVolumeSerialNumber,
        .inode = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
    };
}

tine_file_info tine_file_examine(const char *path)
{
    TINE_AUTO_HANDLE file = tine_open_existing(path, FILE_READ_ATTRIBUTES, 0);
    if (file != INVALID_HANDLE_VALUE)
        return examine(file);
    return (tine_file_info){.kind = GetLastError() == ERROR_BAD_DEVICE ? TINE_FILE_OTHER
                                                                       : TINE_FILE_MISSING};
}

char *tine_path_absolute(const char *path)
{
    TINE_AUTO_HANDLE file = tine_open_existing(path, FILE_READ_ATTRIBUTES, 0);
    if (file == INVALID_HANDLE_VALUE)
        return NULL;
    char *found = tine_handle_path(file);
    if (!found) { // As on a share whose upper folders are closed to us.
        TINE_AUTO_FREE wchar_t *wide = tine_wide(path);
        TINE_AUTO_FREE wchar_t *full = _wfullpath(NULL, wide, 0);
        found = full ? tine_narrow(full) : NULL;
    }
    return found ? tine_path_use_slashes(found) : NULL;
}

// The caller closes *file, after an error too.
static tine_error *open_regular(const char *path, HANDLE *file, size_t *size)
{
    *file = tine_open_existing(path, GENERIC_READ, 0);
    if (*file == INVALID_HANDLE_VALUE && GetLastError() != ERROR_BAD_DEVICE)
        return tine_error_windows(GetLastError(), "cannot open %s", path);
    tine_file_info info = *file == INVALID_HANDLE_VALUE ? (tine_file_info){0} : examine(*file);
    if (info.kind != TINE_FILE_REGULAR)
        return tine_error_new(TINE_FAILED, "cannot read %s: it is not a regular file", path);
    *size = info.size;
    return NULL;
}

tine_error *tine_file_read(const char *path, size_t limit, tine_buffer *to)
{
    TINE_AUTO_HANDLE file = NULL;
    size_t size = 0, done = 0;
    tine_error *err = open_regular(path, &file, &size);
    if (err)
        return err;
    if (size > limit)
        return tine_error_new(TINE_LIMIT, "%s is over the limit of %zu bytes", path, limit);
    TINE_RESERVE(to, size + 1);
    for (DWORD got = 1; got && done < size; done += got)
        if (!ReadFile(file, to->items + to->count + done,
                      (DWORD)TINE_MIN(size - done, MOST_AT_ONCE), &got, NULL))
            return tine_error_windows(GetLastError(), "cannot read %s", path);
    to->count += done;
    return NULL;
}

tine_error *tine_file_map(const char *path, tine_bytes *out)
{
    TINE_AUTO_HANDLE file = NULL;
    size_t size = 0;
    tine_error *err = open_regular(path, &file, &size);
    if (err)
        return err;
    TINE_AUTO_HANDLE section =
        size ? CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL) : NULL;
    const void *data = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, size) : NULL;
    if (size && !data)
        return tine_error_windows(GetLastError(), "cannot map %s", path);
    *out = (tine_bytes){data, size};
    return NULL;
}

void tine_file_unmap(tine_bytes *mapping)
{
    if (mapping->data)
        UnmapViewOfFile(mapping->data);
    *mapping = (tine_bytes){0};
}

// Windows refuses to shorten a mapped file.
void tine_file_survive_truncation(void)
{
}

// Unlike MoveFileExW(), this replaces a file that others have open. Only NTFS can.
static bool rename_over_open_file(const char *draft, const wchar_t *to)
{
    enum {
        RENAME_INFO_EX = 22,
        REPLACE_IF_EXISTS = 1,
        POSIX_SEMANTICS = 2
    };
    size_t name_size = wcslen(to) * sizeof *to, size = sizeof(FILE_RENAME_INFO) + name_size;
    TINE_AUTO_FREE FILE_RENAME_INFO *info = tine_alloc(size, 1);
    memcpy(info, &(DWORD){REPLACE_IF_EXISTS | POSIX_SEMANTICS}, sizeof(DWORD));
    info->FileNameLength = (DWORD)name_size;
    memcpy((char *)info + offsetof(FILE_RENAME_INFO, FileName), to, name_size);
    TINE_AUTO_HANDLE file = tine_open_existing(draft, DELETE, 0);
    return file != INVALID_HANDLE_VALUE &&
           SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX, info,
                                      (DWORD)size);
}

// Virus scanners and the indexer open each new file for a moment.
static tine_error *move_into_place(const char *draft, const char *path)
{
    enum {
        TRIES = 8
    };
    TINE_AUTO_FREE wchar_t *from = tine_wide_path(draft);
    TINE_AUTO_FREE wchar_t *to = tine_wide_path(path);
    for (unsigned tried = 0; !MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING); tried++) {
        DWORD last = GetLastError();
        if (tried == TRIES || (last != ERROR_ACCESS_DENIED && last != ERROR_SHARING_VIOLATION))
            return tine_error_windows(last, "cannot replace %s", path);
        if (rename_over_open_file(draft, to))
            break;
        Sleep(2u << tried);
    }
    return NULL;
}

tine_error *tine_file_replace(const char *path, tine_bytes contents)
{
    TINE_AUTO_FREE char *draft =
        tine_format("%s.%llx.tmp", path, (unsigned long long)tine_clock_now());
    tine_appender *appender = NULL;
    tine_error *err = tine_appender_create(draft, &appender);
    if (err)
        return err;
    err = tine_appender_write(appender, contents);
    tine_appender_free(appender);
    if (err || (err = move_into_place(draft, path)))
        tine_error_free(tine_file_remove(draft));
    return err;
}

tine_error *tine_file_remove(const char *path)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    return DeleteFileW(wide) ? NULL : tine_error_windows(GetLastError(), "cannot remove %s", path);
}

tine_error *tine_appender_create(const char *path, tine_appender **out)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide_path(path);
    HANDLE file =
        CreateFileW(wide, GENERIC_WRITE, SHARE_ALL, NULL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return tine_error_windows(GetLastError(), "cannot create %s", path);
    // The lock only informs readers, so a file system without locks is no reason to fail.
    LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, LOCKED_BYTE);
    *out = TINE_NEW(tine_appender);
    **out = (tine_appender){.file = file, .path = tine_copy(path)};
    return NULL;
}

tine_error *tine_appender_write(tine_appender *appender, tine_bytes bytes)
{
    DWORD wrote = 0;
    for (size_t done = 0; done < bytes.size; done += wrote) {
        if (WriteFile(appender->file, bytes.data + done,
                      (DWORD)TINE_MIN(bytes.size - done, MOST_AT_ONCE), &wrote, NULL))
            continue;
        tine_error *err = tine_error_windows(GetLastError(), "cannot write %s", appender->path);
        LARGE_INTEGER end = {.QuadPart = appender->size};
        if (!SetFilePointerEx(appender->file, end, NULL, FILE_BEGIN) ||
            !SetEndOfFile(appender->file))
            tine_error_context(err, "a partial record is left behind");
        return err;
    }
    appender->size += (int64_t)bytes.size;
    return NULL;
}

void tine_appender_free(tine_appender *appender)
{
    if (!appender)
        return;
    UnlockFileEx(appender->file, 0, 1, 0, LOCKED_BYTE); // Closing releases it only some time later.
    CloseHandle(appender->file);
    free(appender->path);
    free(appender);
}

bool tine_appender_is_active(const char *path)
{
    TINE_AUTO_HANDLE file = NULL;
    TINE_AUTO(tine_error) err = open_regular(path, &file, &(size_t){0});
    if (err)
        return false;
    if (!LockFileEx(file, LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, LOCKED_BYTE))
        return GetLastError() == ERROR_LOCK_VIOLATION;
    UnlockFileEx(file, 0, 1, 0, LOCKED_BYTE);
    return false;
}
