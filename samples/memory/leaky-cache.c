// Two faults of the heap, and with the argument "cured" their cures: docs/tutorial-memory.md finds
// both. It counts the words of a stream of requests, and keeps the latest answers in a small cache.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REQUESTS = 100000,
    SLOTS = 256,
    ANSWER_SIZE = 500,
    LONGEST_WORD = 31,
};

static bool is_cured;
static char *cache[SLOTS];

static void *check(void *block)
{
    if (!block) {
        fputs("leaky-cache: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

// The fault: each word is copied to the heap, only to be read once.
static unsigned hash_word(const char *start, size_t size)
{
    char room[LONGEST_WORD + 1];
    char *word = is_cured && size <= LONGEST_WORD ? room : check(malloc(size + 1));
    memcpy(word, start, size);
    word[size] = '\0';
    unsigned hash = (unsigned)strtoul(word, NULL, 36);
    if (word != room)
        free(word);
    return hash;
}

static unsigned hash_request(const char *request)
{
    unsigned hash = 0;
    for (size_t size; *request; request += size + (request[size] == ' '))
        hash = hash * 31 + hash_word(request, size = strcspn(request, " "));
    return hash;
}

// The fault: the answer that this one pushes out is forgotten.
static void remember(unsigned hash)
{
    if (is_cured)
        free(cache[hash % SLOTS]);
    cache[hash % SLOTS] = check(malloc(ANSWER_SIZE));
    snprintf(cache[hash % SLOTS], ANSWER_SIZE, "%u", hash);
}

int main(int argc, char **argv)
{
    is_cured = argc == 2 && strcmp(argv[1], "cured") == 0;
    if (argc > 1 && !is_cured) {
        fputs("usage: leaky-cache [cured]\n", stderr);
        return 2;
    }
    for (int i = 0; i < REQUESTS; i++) {
        char request[200];
        snprintf(request, sizeof request,
                 "get item %d of shelf %d in the north hall and send it to the desk at door %d", i,
                 i % 97, i % 13);
        remember(hash_request(request));
    }
    size_t kept = 0;
    for (size_t i = 0; i < SLOTS; i++) {
        kept += cache[i] != NULL;
        free(cache[i]);
    }
    printf("%d requests, %zu answers kept\n", REQUESTS, kept);
    return 0;
}
