// A synthetic PMU, to preload into tine. Each hardware event becomes the kernel's CPU clock, at a
// steady rate.
//
// FAKE_PMU names a folder. Its file "rates" has a line for each event that exists: type, config,
// events in a nanosecond, and the share of the time that it has a counter. Each perf_event_attr
// that is opened on a target is appended to "attrs", as a line of JSON.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
enum {
    MOST_DESCRIPTORS = 1 << 16
};

typedef struct {
    double rate, share;
    unsigned long long config;
} fake;
static fake fakes[MOST_DESCRIPTORS];

static FILE *open_file(const char *name, const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAKE_PMU"), name);
    FILE *file = fopen(path, mode);
    if (!file)
        abort();
    return file;
}

static fake find(const struct perf_event_attr *attr)
{
    FILE *file = open_file("rates", "r");
    fake found = {0};
    for (char line[256], *at; !found.share && (at = fgets(line, sizeof line, file));)
        if (strtoul(at, &at, 10) == attr->type && strtoull(at, &at, 10) == attr->config) {
            found.rate = strtod(at, &at);
            found.share = strtod(at, &at);
        }
    fclose(file);
    found.config = attr->config;
    return found;
}

static void log_attr(const struct perf_event_attr *attr, long cpu, long leader)
{
    FILE *file = open_file("attrs", "a");
    fprintf(file,
            "{\"type\": %u, \"config\": %llu, \"config1\": %llu, \"period\": %llu, \"freq\": %d, "
            "\"precise\": %d, \"exclude_user\": %d, \"exclude_kernel\": %d, \"has_stack\": %d, "
            "\"cpu\": %ld, \"leader\": %lld}\n",
            attr->type, attr->config, attr->config1, attr->sample_period, attr->freq,
            attr->precise_ip, attr->exclude_user, attr->exclude_kernel,
            (attr->sample_type & PERF_SAMPLE_STACK_USER) != 0, cpu,
            leader < 0 ? -1 : (long long)fakes[leader].config);
    fclose(file);
}

static long open_event(struct perf_event_attr attr, long pid, long cpu, long leader, long flags)
{
    fake found = find(&attr);
    if (!found.share) {
        errno = ENOENT;
        return -1;
    }
    if (pid)
        log_attr(&attr, cpu, leader);
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.config1 = attr.precise_ip = 0;
    if (attr.sample_period && !attr.freq)
        attr.sample_period = (uint64_t)((double)attr.sample_period / found.rate / found.share);
    long fd = REAL(syscall)(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
    if (fd >= 0)
        fakes[fd] = found;
    return fd;
}

long syscall(long number, ...)
{
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (int i = 0; i < 5; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    const struct perf_event_attr *attr = first;
    if (number == SYS_perf_event_open && attr->type != PERF_TYPE_SOFTWARE)
        return open_event(*attr, (int)rest[0], (int)rest[1], (int)rest[2], rest[3]);
    return REAL(syscall)(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}

ssize_t read(int fd, void *to, size_t size)
{
    ssize_t got = REAL(read)(fd, to, size);
    if (got > 0 && fd < MOST_DESCRIPTORS && fakes[fd].share) {
        uint64_t *value = to, *running = value + 2;
        *running = (uint64_t)((double)*running * fakes[fd].share);
        *value = (uint64_t)((double)*running * fakes[fd].rate);
    }
    return got;
}

int close(int fd)
{
    if (fd >= 0 && fd < MOST_DESCRIPTORS)
        fakes[fd].share = 0;
    return REAL(close)(fd);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
