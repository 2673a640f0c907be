#include "collect/period.h"

uint64_t tine_period_choose(uint64_t interval, uint64_t random)
{
    // Each sample falls 1/(n + 0.618...) of a loop earlier than the last. With the golden ratio as
    // its fraction, no small number of such steps comes back to the same place. Of n from 20 to
    // 45, these spread best when the loop is up to 20 times shorter or longer.
    static const uint8_t choices[] = {23, 24, 30, 35, 36, 37, 38, 41};
    double turns = choices[random % sizeof choices] + 0.6180339887;
    return (uint64_t)((double)interval * (1 - 1 / turns));
}
