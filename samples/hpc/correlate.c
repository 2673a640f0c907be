// Correlates every pair of some series. docs/tutorial-hpc.md cures its two faults in turn:
//
//   correlate            a scalar sum, and rows of unequal length split evenly among the threads
//   correlate simd       the sum in vectors
//   correlate balanced   that, and rows handed out as threads finish others
#include <stdio.h>
#include <string.h>

enum {
    SERIES = 256,
    LENGTH = 256,
    ROUNDS = 80
};

static double series[SERIES][LENGTH];

// The compiler may not reorder a floating-point sum, so each addition waits for the last.
static double dot_scalar(const double *a, const double *b, int length)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

// The pragma allows it. The clones let one program use the widest vectors of any CPU.
#if defined(__x86_64__) && defined(__linux__)
__attribute__((target_clones("arch=x86-64-v3", "default")))
#endif
static double
dot_simd(const double *a, const double *b, int length)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < length; i++)
        sum += a[i] * b[i];
    return sum;
}

typedef double dot_product(const double *a, const double *b, int length);

static double correlate_row(int row, dot_product *dot)
{
    double sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (int other = 0; other < row; other++)
            sum += dot(series[row], series[other], LENGTH);
    return sum;
}

static double correlate_in_blocks(dot_product *dot)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static)
    for (int row = 0; row < SERIES; row++)
        sum += correlate_row(row, dot);
    return sum;
}

static double correlate_on_demand(dot_product *dot)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
    for (int row = 0; row < SERIES; row++)
        sum += correlate_row(row, dot);
    return sum;
}

int main(int argc, char **argv)
{
    int is_balanced = argc == 2 && strcmp(argv[1], "balanced") == 0;
    int is_simd = is_balanced || (argc == 2 && strcmp(argv[1], "simd") == 0);
    if (argc > 1 && !is_simd) {
        fprintf(stderr, "usage: %s [simd | balanced]\n", argv[0]);
        return 2;
    }
    // Small whole numbers, whose sums are exact in any order.
    for (int row = 0; row < SERIES; row++)
        for (int i = 0; i < LENGTH; i++)
            series[row][i] = (row * 31 + i * i) % 7 - 3;
    dot_product *dot = is_simd ? dot_simd : dot_scalar;
    printf("checksum %.0f\n", (is_balanced ? correlate_on_demand : correlate_in_blocks)(dot));
    return 0;
}
