// Four ways to add the product of two square matrices to a third. Rows lie one after another.
#ifndef MATRIX_MULTIPLY_H
#define MATRIX_MULTIPLY_H

#include <stddef.h>

enum {
    TILE = 64 // `size` is a multiple of this.
};

typedef struct {
    size_t size;
    const double *a, *b;
    double *c;
} product;

void multiply_naive(const product *p);
void multiply_interchanged(const product *p);
void multiply_blocked(const product *p);
void multiply_threaded(const product *p);

#endif
