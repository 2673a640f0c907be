// dies_held exit|exec: ends or replaces its process just as a profiler reads its other thread's
// stack, which it learns from a page fault there. Prints whether that happened.
#include "work.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    NO_USERFAULTFD = 77
};

static atomic_uintptr_t unused_page;

static void *work(void *unused)
{
    volatile char room[2 * PAGE];
    unused_page = ((uintptr_t)room + PAGE - 1) / PAGE * PAGE;
    while (unused_page)
        continue;
    return unused;
}

int main(int argc, char **argv)
{
    int faults = (int)syscall(SYS_userfaultfd, O_NONBLOCK | O_CLOEXEC);
    if (ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0)
        return NO_USERFAULTFD;
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    while (!unused_page)
        usleep(100);
    madvise((void *)unused_page, PAGE, MADV_DONTNEED);
    ioctl(faults, UFFDIO_REGISTER,
          &(struct uffdio_register){{unused_page, PAGE}, .mode = UFFDIO_REGISTER_MODE_MISSING});
    puts(poll(&(struct pollfd){faults, POLLIN, 0}, 1, 10000) ? "held" : "never held");
    fflush(stdout);
    // The profiler's read goes on when the last descriptor closes: after the thread has ended.
    if (fork() == 0) {
        usleep(200000);
        _exit(0);
    }
    close(faults);
    if (argc > 1 && strcmp(argv[1], "exec") == 0)
        execlp("true", "true", NULL);
    _exit(0);
}
