#include "profile/statistics.h"

#include <math.h>

bool tine_share_interval(const tine_sum *part, const tine_sum *whole, uint64_t unsampled,
                         tine_interval *out)
{
    static const double z = 1.959963984540054;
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
