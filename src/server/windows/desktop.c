#include "base/os/windows/api.h"
#include "base/os/windows/folder.h"
#include "server/system.h"

#include <objbase.h>
#include <shellapi.h>

tine_error *tine_desktop_prepare(char **out)
{
    return tine_folder_create_temporary("tine-gui-", out);
}

tine_error *tine_desktop_show(const char *path)
{
    TINE_AUTO_FREE wchar_t *wide = tine_wide(path);
    for (wchar_t *at = wide; (at = wcschr(at, L'/'));)
        *at = L'\\';
    // By the handler of addresses: that of .html files is often an editor.
    SHELLEXECUTEINFOW request = {.cbSize = sizeof request,
                                 .fMask =
                                     SEE_MASK_CLASSNAME | SEE_MASK_FLAG_NO_UI | SEE_MASK_NOASYNC,
                                 .lpFile = wide,
                                 .lpClass = L"http",
                                 .nShow = SW_SHOWNORMAL};
    HRESULT com = CoInitializeEx(NULL, COINIT_APARTMENTTHREADED | COINIT_DISABLE_OLE1DDE);
    tine_error *err = ShellExecuteExW(&request)
                          ? NULL
                          : tine_error_windows(GetLastError(), "cannot start a browser");
    if (SUCCEEDED(com))
        CoUninitialize();
    return err;
}
