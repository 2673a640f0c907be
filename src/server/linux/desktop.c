#include "base/os/file.h"
#include "server/linux/spawn.h"
#include "server/system.h"

#include <errno.h>
#include <unistd.h>

tine_error *tine_desktop_prepare(char **out)
{
    // Without a display, xdg-open would start a browser of text, which cannot show the page.
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") && !getenv("BROWSER"))
        return tine_error_new(TINE_UNSUPPORTED, "there is no display for a browser");
    const char *temporary = getenv("TMPDIR");
    TINE_AUTO_FREE char *folder =
        tine_path_join(temporary && *temporary == '/' ? temporary : "/tmp", "tine-gui-XXXXXX");
    if (!mkdtemp(folder))
        return tine_error_os(errno, "cannot create %s", folder);
    *out = TINE_TAKE(folder);
    return NULL;
}

tine_error *tine_desktop_show(const char *path)
{
    int failure = tine_spawn("xdg-open", TINE_CHOICES("xdg-open", path), "/", -1, &(pid_t){0});
    return failure ? tine_error_os(failure, "cannot run xdg-open") : NULL;
}
