// Later rows cost more, and OpenMP gives each thread one block of rows. The cure hands rows out as
// threads finish others.
#include "common.h"

static uint64_t solve_row(size_t row, size_t rows)
{
    return crunch(row, 300000 * row / rows * row / rows);
}

static uint64_t solve_in_blocks(size_t rows)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static)
    for (size_t row = 0; row < rows; row++)
        sum += solve_row(row, rows);
    return sum;
}

static uint64_t solve_on_demand(size_t rows)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic, 16)
    for (size_t row = 0; row < rows; row++)
        sum += solve_row(row, rows);
    return sum;
}

uint64_t run(size_t cpus, bool is_cured)
{
    return (is_cured ? solve_on_demand : solve_in_blocks)(cpus * ITEMS_PER_CPU);
}
