// steady SECONDS DEPTH [IDLE_THREADS]: works at the bottom of a recursion of 200-byte frames, and
// prints the percentage of the time that it was kept from working.
//
// Whole runs differ by more than a profiler costs, so this times short, equal pieces of work and
// takes the median piece as the undisturbed one. Idle threads each wake 20 times a second.
#include "work.h"

#include <pthread.h>
#include <unistd.h>

enum {
    MOST_PIECES = 1 << 22,
    PIECE_ROUNDS = 20000
};
static float pieces[MOST_PIECES];
static size_t count;

static int by_length(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

OWN_FRAME static int descend(int depth, double seconds)
{
    volatile char padding[184];
    padding[0] = 1;
    if (depth > 1)
        return descend(depth - 1, seconds) + padding[0];
    double last = seconds_on(CLOCK_MONOTONIC), end = last + seconds;
    while (last < end && count < MOST_PIECES) {
        spin(PIECE_ROUNDS);
        double now = seconds_on(CLOCK_MONOTONIC);
        pieces[count++] = (float)(now - last);
        last = now;
    }
    return padding[0];
}

static void *idle(void *unused)
{
    for (;;) {
        usleep(50000);
        spin(5000);
    }
    return unused;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < (int)argument(argc, argv, 3, 0); i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, idle, NULL);
    }
    descend((int)argument(argc, argv, 2, 10), argument(argc, argv, 1, 1));
    qsort(pieces, count, sizeof *pieces, by_length);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += pieces[i];
    size_t middle = count / 2;
    printf("%f\n", 100 * (total / ((double)count * pieces[middle]) - 1));
    return 0;
}
