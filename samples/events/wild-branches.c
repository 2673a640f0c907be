// Keeps the readings that are above a limit, behind a branch that no core can predict. With the
// argument "cured" it has no branch.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    READINGS = 1 << 18,
    PASSES = 400,
    LIMIT = 128
};

static uint8_t readings[READINGS], kept[READINGS];

__attribute__((noinline)) static size_t keep_by_branch(void)
{
    size_t count = 0;
    for (size_t i = 0; i < READINGS; i++)
        if (readings[i] >= LIMIT)
            kept[count++] = readings[i];
    return count;
}

// It writes every reading, and moves on only from those that it keeps.
__attribute__((noinline)) static size_t keep_by_arithmetic(void)
{
    size_t count = 0;
    for (size_t i = 0; i < READINGS; i++) {
        kept[count] = readings[i];
        count += readings[i] >= LIMIT;
    }
    return count;
}

int main(int argc, char **argv)
{
    int is_cured = argc > 1 && strcmp(argv[1], "cured") == 0;
    uint64_t state = 1;
    for (size_t i = 0; i < READINGS; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        readings[i] = (uint8_t)(state >> 56);
    }
    uint32_t sum = 0;
    clock_t start = clock();
    for (size_t pass = 0; pass < PASSES; pass++) {
        size_t count = is_cured ? keep_by_arithmetic() : keep_by_branch();
        sum += (uint32_t)count + kept[pass];
    }
    printf("checksum %08x in %.3f s\n", sum, (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
