// Names that need qualifying: members, templates, overloads, a lambda, an anonymous namespace.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace shapes
{
template <typename T> struct Grid {
    std::vector<T> cells;

    __attribute__((noinline)) T work_sum(int step) const
    {
        T sum = 0;
        for (std::size_t i = 0; i < cells.size(); i += step)
            sum += cells[i];
        return sum;
    }
};

__attribute__((noinline)) long work_scale(long value)
{
    return value * 3 + 1;
}

__attribute__((noinline)) double work_scale(double value)
{
    return value * 1.5;
}
} // namespace shapes

namespace
{
inline __attribute__((always_inline)) long twist(long value)
{
    return (value ^ value >> 3) * 7919;
}

__attribute__((noinline)) void work_sort(std::vector<long> &cells)
{
    std::sort(cells.begin(), cells.end(), [](long a, long b) { return twist(a) < twist(b); });
}

__attribute__((noinline)) long work_lambdas(long value)
{
    auto triple = [](long x) { return x * 3; };
    auto square = [](long x) { return x * x ^ x >> 5; };
    return square(triple(value));
}
} // namespace

int main(int count, char **)
{
    shapes::Grid<long> grid;
    for (long i = 0; i < 1000 * count; i++)
        grid.cells.push_back(shapes::work_scale(i));
    work_sort(grid.cells);
    std::printf("%ld %f\n", work_lambdas(grid.work_sum(count)), shapes::work_scale(count * 1.0));
}
