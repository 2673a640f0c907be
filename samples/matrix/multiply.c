#include "multiply.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_HELPERS = 63
};

// Walks down a column of b, so each step lands on another cache line.
static double row_times_column(const product *p, size_t i, size_t j)
{
    double sum = 0;
    for (size_t k = 0; k < p->size; k++)
        sum += p->a[i * p->size + k] * p->b[k * p->size + j];
    return sum;
}

void multiply_naive(const product *p)
{
    for (size_t i = 0; i < p->size; i++)
        for (size_t j = 0; j < p->size; j++)
            p->c[i * p->size + j] += row_times_column(p, i, j);
}

static void add_scaled_row(double *restrict to, const double *restrict row, double scale, size_t n)
{
    for (size_t j = 0; j < n; j++)
        to[j] += scale * row[j];
}

// The two inner loops change places. Memory is read in order, but all of b for each row of c.
void multiply_interchanged(const product *p)
{
    size_t n = p->size;
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            add_scaled_row(&p->c[i * n], &p->b[k * n], p->a[i * n + k], n);
}

// Takes four rows of b at a time, so that c is loaded and stored a quarter as often.
static void multiply_tile(double *restrict c, const double *a, const double *restrict b, size_t n)
{
    for (size_t i = 0; i < TILE; i++, a += n, c += n)
        for (size_t k = 0; k < TILE; k += 4)
            for (size_t j = 0; j < TILE; j++)
                c[j] += a[k] * b[k * n + j] + a[k + 1] * b[(k + 1) * n + j] +
                        a[k + 2] * b[(k + 2) * n + j] + a[k + 3] * b[(k + 3) * n + j];
}

// The TILE rows of c from row i. Each tile of b serves them all while it is in the cache.
static void multiply_band(const product *p, size_t i)
{
    size_t n = p->size;
    for (size_t k = 0; k < n; k += TILE)
        for (size_t j = 0; j < n; j += TILE)
            multiply_tile(&p->c[i * n + j], &p->a[i * n + k], &p->b[k * n + j], n);
}

void multiply_blocked(const product *p)
{
    for (size_t i = 0; i < p->size; i += TILE)
        multiply_band(p, i);
}

typedef struct {
    const product *product;
    atomic_size_t next_row;
} shared_work;

static void *take_bands(void *argument)
{
    shared_work *work = argument;
    for (size_t i; (i = atomic_fetch_add(&work->next_row, TILE)) < work->product->size;)
        multiply_band(work->product, i);
    return NULL;
}

static long processor_count(void)
{
#ifdef _WIN32
    return pthread_num_processors_np();
#else
    return sysconf(_SC_NPROCESSORS_ONLN);
#endif
}

// Bands share no part of c, so the threads need no lock.
void multiply_threaded(const product *p)
{
    shared_work work = {.product = p};
    pthread_t helpers[MOST_HELPERS];
    long wanted = processor_count() - 1, started = 0;
    while (started < wanted && started < MOST_HELPERS &&
           pthread_create(&helpers[started], NULL, take_bands, &work) == 0)
        started++;
    take_bands(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
