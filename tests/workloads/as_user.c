// as_user --reuid=N --regid=N --clear-groups PROGRAM...: that use of setpriv, for a guest that has
// no shared libraries.
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    unsigned id = (unsigned)strtoul(argv[1] + strlen("--reuid="), NULL, 10);
    return setgroups(0, NULL) || setgid(id) || setuid(id) || execvp(argv[4], argv + 4);
}
