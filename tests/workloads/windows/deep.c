// deep DEPTH ROOM: spins below DEPTH frames, each of which has ROOM bytes of its own.
#include "../work.h"

#include <malloc.h>

OWN_FRAME static int descend(int depth, size_t size)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    if (depth > 1)
        return descend(depth - 1, size) + room[0];
    spin(400000000);
    return room[0];
}

int main(int argc, char **argv)
{
    descend((int)argument(argc, argv, 1, 1), (size_t)argument(argc, argv, 2, 1));
    puts("returned");
    return 0;
}
