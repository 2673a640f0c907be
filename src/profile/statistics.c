#include "profile/statistics.h"

#include <math.h>

static const double z = 1.959963984540054; // 95% of the normal distribution lies within this.

bool tine_share_interval(const tine_sum *part, const tine_sum *whole, uint64_t unsampled,
                         tine_interval *out)
{
    if (!part->samples || whole->weight <= unsampled || whole->variance <= 0)
        return false;
    double sampled = (double)(whole->weight - unsampled);
    double share = fmin((double)part->weight / sampled, 1);
    // Samples of unequal weight tell as much as this many of equal weight.
    double count = sampled * sampled / whole->variance;
    double centre = share + z * z / (2 * count);
    double spread = z * sqrt(share * (1 - share) / count + z * z / (4 * count * count));
    double scale = sampled / (double)whole->weight / (1 + z * z / count);
    *out = (tine_interval){fmax(centre - spread, 0) * scale, (centre + spread) * scale};
    return true;
}

// The chance of a value above `t`, from the finite series for whole degrees of freedom.
static double tail(double t, unsigned degrees)
{
    if (!degrees)
        return erfc(t / M_SQRT2) / 2;
    double angle = atan(t / sqrt(degrees)), cosine = cos(angle);
    bool is_odd = degrees % 2;
    double sum = 0, term = is_odd ? cosine : 1;
    for (unsigned power = is_odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return (1 - (is_odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum)) / 2;
}

double tine_critical_value(double chance, unsigned degrees)
{
    enum {
        HALVINGS = 32
    };
    double low = 0, high = 1000;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(tail(middle, degrees) > chance ? &low : &high) = middle;
    }
    return high;
}

// Of the runs of one side.
typedef struct {
    double mean, whole;
    double counting; // The variance of one run, were its samples independent events.
    double sampling; // The same given its total, which a steady period measures exactly.
    double scatter;  // The sum of the squared distances from the mean.
} side;

static side describe_side(const tine_runs *runs, size_t first, size_t count)
{
    // A loop that beats against the period errs by more than its changes of function show.
    static const double most_gain = 8;
    const tine_sum *sums = runs->sums + first, *wholes = runs->wholes + first;
    side s = {0};
    for (size_t i = 0; i < count; i++) {
        double share = tine_percent(sums[i].weight, wholes[i].weight) / 100;
        double one_sample = sums[i].samples ? sums[i].variance / (double)sums[i].samples : 0;
        s.mean += (double)sums[i].weight / (double)count;
        s.whole += (double)wholes[i].weight / (double)count;
        s.counting += sums[i].variance / (double)count;
        double variance = sums[i].variance * (1 - share);
        if (runs->steady_variances)
            variance =
                fmin(variance, fmax(runs->steady_variances[first + i], variance / most_gain));
        s.sampling += (variance + one_sample) / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        s.scatter += pow((double)sums[i].weight - s.mean, 2);
    return s;
}

static tine_change change_between(const tine_runs *runs, side a, side b)
{
    double variance = a.counting / (double)runs->before + b.counting / (double)runs->after;
    return (tine_change){a.mean, b.mean, z * sqrt(variance), 0};
}

tine_change tine_change_of_means(const tine_runs *runs)
{
    return change_between(runs, describe_side(runs, 0, runs->before),
                          describe_side(runs, runs->before, runs->after));
}

tine_change tine_change_measure(const tine_runs *runs, double assumed_noise)
{
    // The chance of a false alarm is shared out by weight, so that a thousand cold functions do
    // not hide a hot one.
    static const double chance_for_total = 0.005, chance_for_rows = 0.02;
    enum {
        ASSUMED_DEGREES = 2
    };
    side a = describe_side(runs, 0, runs->before);
    side b = describe_side(runs, runs->before, runs->after);
    double before = (double)runs->before, after = (double)runs->after;
    tine_change change = change_between(runs, a, b);

    // If nothing changed, both sides have the variance of the runs taken together.
    double mean = (a.mean * before + b.mean * after) / (before + after);
    double sampling = (a.sampling * before + b.sampling * after) / (before + after);
    double variance = sampling + pow(assumed_noise * mean, 2);
    unsigned degrees = (unsigned)(runs->before + runs->after - 2);
    if (degrees) {
        degrees += ASSUMED_DEGREES;
        variance = fmax((ASSUMED_DEGREES * variance + a.scatter + b.scatter) / degrees, sampling);
    }
    double share = (a.mean + b.mean) / fmax(a.whole + b.whole, 1);
    double chance = runs->sums == runs->wholes ? chance_for_total : chance_for_rows * share;
    change.noise = tine_critical_value(chance, degrees) * sqrt(variance * (1 / before + 1 / after));
    return change;
}

bool tine_gate_fails(const tine_gate *gate, const tine_change *change, double whole_before)
{
    double rise = change->after - change->before;
    return change->before > 0 && rise > change->noise && rise > gate->fail_over * change->before &&
           rise >= gate->least_impact * whole_before;
}
