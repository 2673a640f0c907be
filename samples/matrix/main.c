// A program to learn tine on: docs/tutorial.md goes from its first variant to its last.
#include "multiply.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    USUAL_SIZE = 1024,
    LARGEST_SIZE = 8192
};

static const struct {
    const char *name;
    void (*multiply)(const product *p);
} variants[] = {
    {"naive", multiply_naive},
    {"interchanged", multiply_interchanged},
    {"blocked", multiply_blocked},
    {"threaded", multiply_threaded},
};

static double *allocate(size_t count)
{
    double *items = calloc(count, sizeof *items);
    if (!items) {
        fputs("matrix: out of memory; try a smaller size\n", stderr);
        exit(1);
    }
    return items;
}

// Small whole numbers keep every sum exact, in whatever order it is added up.
static double *random_numbers(size_t count, unsigned seed)
{
    double *items = allocate(count);
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        items[i] = 1 + (seed >> 28);
    }
    return items;
}

static double *times_vector(const double *matrix, const double *vector, size_t n)
{
    double *out = allocate(n);
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++)
            out[i] += matrix[i * n + j] * vector[j];
    return out;
}

// Freivalds' test: a(bx) = cx for a random x, which takes no second multiplication of matrices.
static bool is_right(const product *p)
{
    double *x = random_numbers(p->size, 3);
    double *bx = times_vector(p->b, x, p->size);
    double *abx = times_vector(p->a, bx, p->size);
    double *cx = times_vector(p->c, x, p->size);
    bool agree = true;
    for (size_t i = 0; i < p->size; i++)
        agree = agree && abx[i] == cx[i];
    free(x);
    free(bx);
    free(abx);
    free(cx);
    return agree;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool run(size_t variant, size_t n)
{
    double *a = random_numbers(n * n, 1);
    double *b = random_numbers(n * n, 2);
    product p = {.size = n, .a = a, .b = b, .c = allocate(n * n)};
    double start = now();
    variants[variant].multiply(&p);
    double seconds = now() - start;
    bool is_correct = is_right(&p);
    printf("%s: %zu x %zu in %.3f s, %s\n", variants[variant].name, n, n, seconds,
           is_correct ? "correct" : "WRONG");
    free(a);
    free(b);
    free(p.c);
    return is_correct;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : variants[0].name;
    char *rest = "";
    size_t size = argc > 2 ? strtoul(argv[2], &rest, 10) : USUAL_SIZE;
    bool is_valid = argc <= 3 && !*rest && size && size <= LARGEST_SIZE && size % TILE == 0;
    for (size_t i = 0; is_valid && i < sizeof variants / sizeof *variants; i++)
        if (strcmp(name, variants[i].name) == 0)
            return run(i, size) ? 0 : 1;
    fprintf(stderr,
            "usage: matrix [naive|interchanged|blocked|threaded] [SIZE]\n"
            "SIZE is a multiple of %d, up to %d.\n",
            TILE, LARGEST_SIZE);
    return 2;
}
