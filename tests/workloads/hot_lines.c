// Two hot lines: one by its own work, and one by the C library's.
#include <string.h>
#include <time.h>

static char bytes[1 << 18];

int main(void)
{
    volatile unsigned sum = 0;
    while (clock() < CLOCKS_PER_SEC / 5) {
        // clang-format off
        for (unsigned i = 0; i < 200000; i++) sum += i; // own
        for (int i = 0; i < 40; i++) memset(bytes, (int)sum, sizeof bytes - sum % 2); // library
        // clang-format on
    }
    return bytes[sum % sizeof bytes] && !clock();
}
