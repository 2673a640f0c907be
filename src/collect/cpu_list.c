#include "collect/cpu_list.h"

#include "trace/records.h"

#include <ctype.h>

static bool read_cpu(const char **text, unsigned long *out)
{
    char *end;
    *text += strspn(*text, " ");
    *out = strtoul(*text, &end, 10);
    bool is_valid = isdigit((unsigned char)**text) && *out < TINE_CPU_UNKNOWN;
    *text = end + strspn(end, " ");
    return is_valid;
}

tine_error *tine_cpu_list_parse(const char *text, tine_cpu_list *out)
{
    // For each CPU, how many ranges start there, less those that ended before it.
    TINE_AUTO_VEC TINE_VEC(long) edges = {0};
    for (const char *at = text;; at++) {
        unsigned long first, last;
        bool is_valid = read_cpu(&at, &first);
        last = first;
        if (is_valid && *at == '-') {
            at++;
            is_valid = read_cpu(&at, &last) && last >= first;
        }
        if (!is_valid || (*at && *at != ','))
            return tine_error_remedy(tine_error_new(TINE_USAGE, "'%s' is not a list of CPUs", text),
                                     "give numbers and rising ranges, such as 2-8,10");
        TINE_EXTEND(&edges, last + 2);
        edges.items[first]++;
        edges.items[last + 1]--;
        if (!*at)
            break;
    }
    long ranges = 0;
    for (uint32_t cpu = 0; cpu < edges.count; cpu++)
        if ((ranges += edges.items[cpu]) > 0)
            TINE_PUSH(out, cpu);
    return NULL;
}

static int by_number(const void *left, const void *right)
{
    return TINE_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

bool tine_cpu_list_has(const tine_cpu_list *cpus, uint32_t cpu)
{
    return cpus->count && bsearch(&cpu, cpus->items, cpus->count, sizeof cpu, by_number);
}
