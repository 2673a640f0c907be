// Every shape of frame that a compiler makes, in code that needs no library. Run from `start`.
#include <stddef.h>

#define APART __attribute__((noinline))
#ifdef __i386__
#define CALLEE_POPS __attribute__((stdcall))
#else
#define CALLEE_POPS
#endif

static volatile int sink, seven = 7;

APART static int leaf(int x)
{
    return x * 3 + sink;
}

APART CALLEE_POPS static int many_arguments(int a, int b, int c, int d, int e, int f)
{
    return leaf(a) + leaf(b) * c + leaf(d) * e + f;
}

APART static int large(int x)
{
    volatile int room[900];
    room[x] = x;
    return leaf(room[x]) + 1;
}

APART static int aligned(int x)
{
    _Alignas(64) volatile int room[20];
    room[x] = x;
    return large(room[x]) + 1;
}

APART static int variable(int size)
{
    volatile char *room = __builtin_alloca((size_t)size * 100);
    room[0] = 1;
    return aligned(room[0]) + room[0];
}

APART static int tail(int x)
{
    sink = leaf(x);
    return variable(x);
}

static int (*volatile pointer)(int) = tail;

APART static int indirect_tail(int x)
{
    sink = leaf(x);
    return pointer(x);
}

APART __attribute__((cold)) static void rare(int x)
{
    sink = x;
}

APART static int branches(int x)
{
    if (x < 0)
        return 0;
    int sum = leaf(x);
    if (x == 3) {
        rare(sum);
        sum += leaf(sum);
    }
    switch (x) {
    case 0:
        return leaf(sum) + 1;
    case 1:
        return large(x) + sum;
    case 2:
        return aligned(x) - sum;
    case 3:
        return leaf(x) * sum;
    case 4:
        return variable(x) ^ sum;
    case 5:
        return large(4) | sum;
    default:
        return sum;
    }
}

APART static int recurse(int depth)
{
    int first = sink, second = sink;
    if (depth)
        sink = recurse(depth - 1) * first + second;
    return many_arguments(depth, first, second, sink, sink, sink) + first;
}

int start(void);
int start(void)
{
    int sum = 0;
    for (int i = -1; i < seven; i++)
        sum += branches(i) + branches(i + 1);
    return sum + indirect_tail(seven) + indirect_tail(sink & 3) + recurse(seven / 2);
}
