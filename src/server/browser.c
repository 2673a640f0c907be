// The browser is given a file that only this user can read, and that file leads to the address.
#include "base/os/file.h"
#include "server/system.h"

struct tine_browser {
    char *folder;
};

tine_error *tine_browser_open(const char *url, tine_browser **out)
{
    char *folder = NULL;
    tine_error *err = tine_desktop_prepare(&folder);
    if (err)
        return err;
    TINE_AUTO(tine_browser) browser = TINE_NEW(tine_browser);
    browser->folder = folder;
    TINE_AUTO_FREE char *path = tine_path_join(browser->folder, "open.html");
    TINE_AUTO_FREE char *page =
        tine_format("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n"
                    "<title>tine</title>\n<a href=\"%s\">Open tine</a>\n",
                    url, url);
    if ((err = tine_file_replace(path, (tine_bytes){(uint8_t *)page, strlen(page)})) ||
        (err = tine_desktop_show(path)))
        return err;
    *out = TINE_TAKE(browser);
    return NULL;
}

void tine_browser_free(tine_browser *browser)
{
    if (!browser)
        return;
    tine_error_free(tine_folder_remove(browser->folder));
    free(browser->folder);
    free(browser);
}
