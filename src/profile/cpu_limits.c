#include "profile/cpu_limits.h"

#include "base/map.h"

static bool allows(tine_bytes mask, size_t cpu)
{
    return cpu / 8 < mask.size && mask.data[cpu / 8] >> cpu % 8 & 1;
}

size_t tine_affinity_count(tine_bytes mask)
{
    size_t count = 0;
    for (size_t i = 0; i < mask.size; i++)
        count += (size_t)__builtin_popcount(mask.data[i]);
    return count;
}

void tine_affinity_print(tine_bytes mask, tine_buffer *to)
{
    const char *lead = "";
    for (size_t cpu = 0; cpu < mask.size * 8; cpu++) {
        if (!allows(mask, cpu))
            continue;
        tine_buffer_printf(to, "%s%zu", lead, cpu);
        lead = ",";
        size_t first = cpu;
        while (allows(mask, cpu + 1))
            cpu++;
        if (cpu > first)
            tine_buffer_printf(to, "-%zu", cpu);
    }
}

tine_bytes *tine_result_affinities(const tine_result *result)
{
    const tine_trace *trace = result->trace;
    TINE_AUTO_MAP latest = {0};
    for (uint32_t i = 0; i < trace->affinities.count; i++)
        tine_map_set(&latest, trace->affinities.items[i].tid, 0, i + 1);
    tine_bytes *masks = tine_alloc(trace->threads.count, sizeof *masks);
    for (size_t i = 1; i < trace->threads.count; i++) {
        uint32_t number = tine_map_get(&latest, trace->threads.items[i].tid, 0);
        if (number)
            masks[i] = trace->affinities.items[number - 1].mask;
    }
    return masks;
}

// A thread's last affinity counts, since a launcher such as taskset starts with every CPU.
static size_t count_allowed(const tine_trace *trace)
{
    TINE_AUTO_MAP seen = {0};
    TINE_AUTO_BUFFER any = {0};
    for (size_t i = trace->affinities.count; i-- > 0;) {
        const tine_affinity *affinity = &trace->affinities.items[i];
        if (tine_map_intern(&seen, affinity->tid, 0, (uint32_t)i + 1) != i + 1)
            continue;
        TINE_EXTEND(&any, affinity->mask.size);
        for (size_t at = 0; at < affinity->mask.size; at++)
            any.items[at] |= affinity->mask.data[at];
    }
    size_t count = tine_affinity_count(tine_buffer_bytes(&any));
    return count ? TINE_MIN(count, trace->cpus.count) : trace->cpus.count;
}

tine_cpu_limits tine_result_cpu_limits(const tine_result *result)
{
    tine_cpu_limits limits = {.allowed = count_allowed(result->trace)};
    limits.usable = limits.allowed;
    TINE_EACH (quota, &result->trace->quotas) {
        limits.usable = (size_t)TINE_MIN(limits.usable, (quota->quota - 1) / quota->period + 1);
        if (!limits.quota || quota->throttled >= limits.quota->throttled)
            limits.quota = quota;
    }
    return limits;
}
