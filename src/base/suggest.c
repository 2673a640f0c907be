#include "base/suggest.h"

#include "base/buffer.h"

#include <ctype.h>

enum {
    COMPARED_LENGTH = 64,
    MOST_NEAR = 3,
    MOST_LISTED = 24
};

typedef struct {
    const char *name;
    size_t distance;
} candidate;

static size_t fold(const char *text, char folded[COMPARED_LENGTH + 1])
{
    size_t size = 0;
    for (; size < COMPARED_LENGTH && text[size]; size++)
        folded[size] = (char)tolower((unsigned char)text[size]);
    folded[size] = '\0';
    return size;
}

// Edits from one to the other, a swap of neighbours counting as one. Holding the typed text
// counts as two at most.
static size_t distance(const char *typed, const char *choice)
{
    char a[COMPARED_LENGTH + 1], b[COMPARED_LENGTH + 1];
    size_t a_size = fold(typed, a), b_size = fold(choice, b);
    uint8_t cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            int best = (int)(i + j);
            if (i && j) {
                best = TINE_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = TINE_MIN(best, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = TINE_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    size_t edits = cost[a_size][b_size];
    return a_size >= 3 && strstr(b, a) ? TINE_MIN(edits, 2) : edits;
}

static int by_distance(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->distance != b->distance ? TINE_ORDER(a->distance, b->distance)
                                      : strcmp(a->name, b->name);
}

tine_error *tine_suggest(const char *what, const char *name, const tine_choices *choices)
{
    tine_error *err = tine_error_new(TINE_USAGE, "unknown %s '%s'", what, name);
    TINE_AUTO_VEC TINE_VEC(candidate) ranked = {0};
    TINE_EACH (choice, choices)
        TINE_PUSH(&ranked, (candidate){*choice, distance(name, *choice)});
    if (!ranked.count)
        return err;
    TINE_SORT(&ranked, by_distance);

    TINE_AUTO_BUFFER list = {0};
    size_t nearest = ranked.items[0].distance;
    bool is_near = nearest <= TINE_MAX(2, strlen(name) / 3);
    if (!is_near && choices->count <= MOST_LISTED) {
        TINE_EACH (choice, choices)
            tine_buffer_printf(&list, "%s%s", list.count ? ", " : "", *choice);
        return tine_error_remedy(err, "choose one of: %s", tine_buffer_string(&list));
    }
    for (size_t i = 0; i < TINE_MIN(ranked.count, (size_t)MOST_NEAR); i++)
        if (!is_near || ranked.items[i].distance == nearest)
            tine_buffer_printf(&list, "%s'%s'", i ? " or " : "", ranked.items[i].name);
    return tine_error_remedy(err, "did you mean %s?", tine_buffer_string(&list));
}
