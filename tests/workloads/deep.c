// deep SECONDS DEPTH [ROUNDS_A [ROUNDS_B [ROUNDS_SHALLOW]]]: two roots take turns over one
// recursion of 200-byte frames. Each has its own leaf, so a wrong caller shows. Then main spins.
#include "work.h"

static long rounds_a, rounds_b;

OWN_FRAME static void leaf_a(void)
{
    spin(rounds_a);
}

OWN_FRAME static void leaf_b(void)
{
    spin(rounds_b);
}

OWN_FRAME static int descend(int depth, void (*leaf)(void))
{
    volatile char padding[184];
    padding[0] = (char)depth;
    if (depth > 1)
        return descend(depth - 1, leaf) + padding[0];
    leaf();
    return padding[0];
}

OWN_FRAME static void root_a(int depth)
{
    descend(depth, leaf_a);
}

OWN_FRAME static void root_b(int depth)
{
    descend(depth, leaf_b);
}

int main(int argc, char **argv)
{
    double seconds = argument(argc, argv, 1, 1);
    int depth = (int)argument(argc, argv, 2, 1000);
    rounds_a = (long)argument(argc, argv, 3, 100000);
    rounds_b = (long)argument(argc, argv, 4, 0);
    long rounds_shallow = (long)argument(argc, argv, 5, 0);
    while (cpu_seconds() < seconds) {
        root_a(depth);
        if (rounds_b)
            root_b(depth);
        spin(rounds_shallow);
    }
    return 0;
}
