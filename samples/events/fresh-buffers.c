// Renders frames, each into a buffer that is new from the system. With the argument "cured" it
// keeps one buffer.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum {
    FRAMES = 250,
    PIXELS = 250000, // Under the size of a huge page.
    BYTES = PIXELS * sizeof(uint32_t)
};

// As malloc does for a block that it finds large.
static uint32_t *new_buffer(void)
{
    void *buffer = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    return buffer;
}

__attribute__((noinline)) static void render(uint32_t *pixels, uint32_t frame)
{
    for (uint32_t i = 0; i < PIXELS; i++)
        pixels[i] = (i ^ frame) + (i >> 3);
}

__attribute__((noinline)) static uint32_t encode(const uint32_t *pixels)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < PIXELS; i++)
        sum += pixels[i];
    return sum;
}

int main(int argc, char **argv)
{
    uint32_t *kept = argc > 1 && strcmp(argv[1], "cured") == 0 ? new_buffer() : NULL, sum = 0;
    clock_t start = clock();
    for (uint32_t frame = 0; frame < FRAMES; frame++) {
        uint32_t *pixels = kept ? kept : new_buffer();
        render(pixels, frame);
        sum += encode(pixels);
        if (!kept)
            munmap(pixels, BYTES);
    }
    printf("checksum %08x in %.3f s\n", sum, (double)(clock() - start) / CLOCKS_PER_SEC);
    return 0;
}
