#include "profile/data.h"
#include "trace/counters.h"

#include <inttypes.h>
#include <math.h>

enum {
    BYTES_A_TRANSFER = 64
};

// Intel's servers, its recent and its older desktops, and AMD's from Zen 4.
const tine_traffic_events tine_traffic_choices[] = {
    {"uncore_imc/cas_count_read/", "uncore_imc/cas_count_write/"},
    {"uncore_imc_free_running/data_read/", "uncore_imc_free_running/data_write/"},
    {"uncore_imc/data_reads/", "uncore_imc/data_writes/"},
    {"amd_umc/event=0x0a,rdwrmask=1/", "amd_umc/event=0x0a,rdwrmask=2/"},
    {0},
};

// NULL for a counter of anything else.
static const char *direction_of(const tine_counter *counter)
{
    for (const tine_traffic_events *each = tine_traffic_choices; each->read; each++) {
        if (strcmp(counter->label, each->read) == 0)
            return "Read";
        if (strcmp(counter->label, each->write) == 0)
            return "Write";
    }
    return NULL;
}

static void give_title(const tine_trace *trace, const tine_counter *counter, tine_series *series)
{
    bool has_packages = false;
    uint32_t package = 0;
    TINE_EACH (cpu, &trace->cpus) {
        has_packages |= cpu->package != trace->cpus.items->package;
        package = tine_counter_covers(counter, cpu->number) ? cpu->package : package;
    }
    int size = snprintf(series->title, sizeof series->title, "DRAM %s", direction_of(counter));
    if (has_packages)
        snprintf(series->title + size, sizeof series->title - (size_t)size, " of package_%" PRIu32,
                 package);
}

// The last step has no value yet: it starts where the readings end.
static void add_reading(tine_series *series, const tine_counter *counter,
                        const tine_counter_reading *reading)
{
    double unit = strcmp(counter->unit, "MiB") == 0 ? counter->scale * 0x1p20 : BYTES_A_TRANSFER;
    double total = (double)reading->value * tine_counter_scaling(reading) * unit;
    tine_step *last = &series->steps.items[series->steps.count - 1];
    if (reading->time <= last->time)
        return;
    last->value = fmax(total - series->total, 0) * 1e9 / (double)(reading->time - last->time);
    series->total = total;
    TINE_PUSH(&series->steps, (tine_step){reading->time, NAN});
}

void tine_series_of_result(const tine_result *result, tine_series_list *to)
{
    const tine_trace *trace = result->trace;
    if (result->data->heap.is_recorded) {
        tine_series heap = {.title = "Heap in Use"};
        TINE_PUSH(&heap.steps, (tine_step){0});
        TINE_EACH (step, &result->data->heap.in_use)
            TINE_PUSH(&heap.steps, *step);
        TINE_PUSH(to, heap);
    }
    TINE_AUTO_FREE size_t *places = tine_alloc(trace->counters.count, sizeof *places);
    for (size_t i = 0; i < trace->counters.count; i++) {
        const tine_counter *counter = &trace->counters.items[i];
        if (!counter->last.running || !direction_of(counter))
            continue;
        tine_series traffic = {.is_rate = true};
        give_title(trace, counter, &traffic);
        TINE_PUSH(&traffic.steps, (tine_step){0, NAN});
        TINE_PUSH(to, traffic);
        places[i] = to->count;
    }
    TINE_EACH (reading, &trace->readings)
        if (places[reading->counter])
            add_reading(&to->items[places[reading->counter] - 1],
                        &trace->counters.items[reading->counter], reading);
}

void tine_series_list_release(tine_series_list *list)
{
    TINE_EACH (series, list)
        TINE_RELEASE(&series->steps);
    TINE_RELEASE(list);
}

double *tine_series_bins(const tine_series *series, uint64_t begin, uint64_t end, size_t count)
{
    double *bins = tine_alloc(count, sizeof *bins);
    double width = (double)(end - TINE_MIN(begin, end)) / (double)count;
    const tine_step *steps = series->steps.items;
    for (size_t bin = 0, first = 0; bin < count; bin++) {
        double low = (double)begin + width * (double)bin, high = low + width;
        while (first + 1 < series->steps.count && (double)steps[first + 1].time < low)
            first++;
        double highest = NAN, sum = 0, covered = 0;
        for (size_t i = first; i < series->steps.count && (double)steps[i].time <= high; i++) {
            double until = i + 1 < series->steps.count ? (double)steps[i + 1].time : high;
            double length = fmin(until, high) - fmax((double)steps[i].time, low);
            if (isnan(steps[i].value))
                continue;
            highest = fmax(highest, steps[i].value);
            sum += steps[i].value * length;
            covered += length;
        }
        bins[bin] = !series->is_rate ? highest : covered > 0 ? sum / covered : NAN;
    }
    return bins;
}
