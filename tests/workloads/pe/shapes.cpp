// A DLL that needs no C runtime, with names and frames of each kind that Microsoft's ABI has.
#include "../names/mix.h"

#define APART __attribute__((noinline))
#define EXPORTED __declspec(dllexport) APART

extern "C" {
int _fltused;
volatile long sink;
}

namespace shapes
{
enum class Side {
    left,
    right
};

template <typename T, int size> struct Grid {
    T cells[size];

    APART Grid(T first)
    {
        for (int i = 0; i < size; i++)
            cells[i] = first + sink;
    }
    APART ~Grid()
    {
        sink = (long)cells[1];
    }
    T at(int i) const
    {
        return cells[i % size] * (T)scramble(i);
    }
    APART T sum(int step) const
    {
        T total = 0;
        for (int i = 0; i < sink; i += step)
            total += at(i);
        return total;
    }
    APART Grid &operator+=(const Grid &other)
    {
        cells[sink] += other.cells[sink];
        return *this;
    }
};

APART long scale(long value, Side side)
{
    return value * 3 + (long)side;
}

APART double scale(double value, const char *const *unit, ...)
{
    return value * **unit;
}

APART int apply(int (*step)(int, wchar_t), unsigned long long &&count)
{
    return step((int)count, L'x') + 1;
}
} // namespace shapes

static APART long hidden(long value)
{
    state own = {(unsigned long)value};
    for (long i = 0; i < sink; i++)
        mix(&own);
    sink = shapes::scale((long)own.value, (shapes::Side)sink);
    return sink;
}

extern "C" EXPORTED long __stdcall by_stdcall(long a, long b)
{
    volatile long kept[5] = {a, b};
    return hidden(kept[sink]) + hidden(b) * a;
}

extern "C" APART long __fastcall by_fastcall(long a, long b, long c)
{
    return by_stdcall(a, c) * b + by_stdcall(c, b);
}

extern "C" EXPORTED long run(long turns)
{
    shapes::Grid<long, 8> grid(turns), other(sink);
    auto square = [](long x) { return x * x ^ x >> sink; };
    const char *unit = "m";
    grid += other;
    return square(grid.sum((int)turns)) + (long)shapes::scale((double)turns, &unit, 1) +
           by_fastcall(turns, sink, 2);
}
