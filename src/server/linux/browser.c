// The browser is given a file that only this user can read, and that file leads to the address.
#include "base/os/file.h"
#include "server/linux/spawn.h"
#include "server/system.h"

#include <errno.h>
#include <unistd.h>

struct tine_browser {
    char *folder;
};

tine_error *tine_browser_open(const char *url, tine_browser **out)
{
    // Without a display, xdg-open would start a browser of text, which cannot show the page.
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") && !getenv("BROWSER"))
        return tine_error_new(TINE_UNSUPPORTED, "there is no display for a browser");
    const char *temporary = getenv("TMPDIR");
    TINE_AUTO_FREE char *folder =
        tine_path_join(temporary && *temporary == '/' ? temporary : "/tmp", "tine-gui-XXXXXX");
    if (!mkdtemp(folder))
        return tine_error_os(errno, "cannot create %s", folder);
    TINE_AUTO(tine_browser) browser = TINE_NEW(tine_browser);
    browser->folder = TINE_TAKE(folder);
    TINE_AUTO_FREE char *path = tine_path_join(browser->folder, "open.html");
    TINE_AUTO_FREE char *page =
        tine_format("<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0;url=%s\">\n"
                    "<title>tine</title>\n<a href=\"%s\">Open tine</a>\n",
                    url, url);
    tine_error *err = tine_file_replace(path, (tine_bytes){(uint8_t *)page, strlen(page)});
    if (err)
        return err;
    int failure = tine_spawn("xdg-open", TINE_CHOICES("xdg-open", path), "/", -1, &(pid_t){0});
    if (failure)
        return tine_error_os(failure, "cannot run xdg-open");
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
