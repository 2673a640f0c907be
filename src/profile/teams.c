#include "profile/teams.h"

#include "base/os/clock.h"
#include "binary/code/marks.h"
#include "profile/time_kinds.h"

// A moment at which a thread was in a region that it had opened.
typedef struct {
    uint64_t group; // Its process and the function of the body, or 0 for that in the list of all.
    uint64_t time, until; // They differ for a wait.
    tine_stack_id opener;
} sighting;

typedef struct {
    tine_trace *trace;
    const tine_symbols *symbols;
    const uint8_t *roles;
    tine_teams *teams;
    bool *opens; // For each frame.

    TINE_VEC(sighting) sightings; // By group, then by time.
    tine_map runs;                // Has each group and opening frame seen with a body.
    tine_map anchors;             // From an opener to the stack that calls its body.
    tine_map only_openers;        // From a group to its opener, or to MANY.
    tine_map children;            // From a new stack's caller and frame.
    tine_map grafts;              // From a worker's stack and an opener.
    TINE_VEC(tine_stack_id) climbed;
} joiner;

#define MANY UINT32_MAX
#define NEAR (10 * TINE_MILLISECOND)

static tine_stack_node node_at(const joiner *j, tine_stack_id stack)
{
    return j->trace->stacks.items[stack.index];
}

static tine_function_id function_at(const joiner *j, tine_frame_id frame)
{
    const tine_frame_symbols *named = &j->symbols->frames.items[frame.index];
    return j->symbols->locations.items[named->first + named->count - 1].function;
}

// The name of the callee finds the openers that jump to the runtime and leave no frame.
static void find_opening_frames(joiner *j)
{
    j->opens = tine_alloc(j->trace->frames.count, sizeof *j->opens);
    TINE_EACH (node, &j->trace->stacks) {
        tine_frame_id caller = node_at(j, node->caller).frame;
        if (j->roles[node->frame.index] != TINE_ROLE_OPENMP || !caller.index ||
            j->roles[caller.index] != TINE_ROLE_PROGRAM)
            continue;
        const char *name = j->symbols->functions.items[function_at(j, node->frame).index].name;
        unsigned marks = j->symbols->frames.items[caller.index].marks | tine_marks_of_callee(name);
        j->opens[caller.index] |= (marks & TINE_CODE_OPENS_REGION) != 0;
    }
}

static void place_next_stack(joiner *j)
{
    tine_stack_id stack = {(uint32_t)j->teams->places.count};
    tine_stack_node node = node_at(j, stack);
    tine_frame_id caller = node_at(j, node.caller).frame;
    tine_team_place place = j->teams->places.items[node.caller.index];
    enum tine_frame_role role = tine_stack_role(j->trace, j->symbols, j->roles, stack);
    if (role == TINE_ROLE_PROGRAM) {
        if ((place.opener.index || place.is_worker) && !place.body.index)
            place.body = stack;
        place.is_in_program = true;
        place.is_at_barrier = false;
    } else if (role == TINE_ROLE_OPENMP) {
        // A stack that was cut may start anywhere, so a worker's has to start in the C library.
        place.is_worker |= !place.is_in_program && j->roles[caller.index] == TINE_ROLE_SYSTEM;
        if (j->opens[caller.index] && !place.opener.index && !place.is_worker)
            place.opener = node.caller;
        place.is_at_barrier |=
            j->roles[caller.index] == TINE_ROLE_PROGRAM &&
            j->symbols->frames.items[caller.index].marks & TINE_CODE_CALLS_BARRIER;
    }
    TINE_PUSH(&j->teams->places, place);
}

static uint64_t group_of(const joiner *j, tine_thread_id thread, tine_stack_id body)
{
    uint64_t process = j->trace->threads.items[thread.index].process.index;
    return process << 32 | (body.index ? function_at(j, node_at(j, body).frame).index + 1 : 0);
}

static void observe(joiner *j, tine_thread_id thread, uint64_t time, uint64_t until,
                    tine_stack_id stack)
{
    tine_team_place place = j->teams->places.items[stack.index];
    // The runtime's constructors and destructors look like a worker too.
    uint8_t *part = &j->teams->parts[thread.index];
    if (place.is_worker && !*part)
        *part = TINE_TEAM_WORKER;
    if (!place.opener.index)
        return;
    *part = TINE_TEAM_OPENER;
    uint64_t all = group_of(j, thread, (tine_stack_id){0});
    TINE_PUSH(&j->sightings, (sighting){all, time, until, place.opener});
    if (!place.body.index)
        return;
    uint64_t group = group_of(j, thread, place.body);
    TINE_PUSH(&j->sightings, (sighting){group, time, until, place.opener});
    if (tine_map_intern(&j->only_openers, group, 0, place.opener.index) != place.opener.index)
        tine_map_set(&j->only_openers, group, 0, MANY);
    tine_map_set(&j->runs, all, node_at(j, place.opener).frame.index, 1);
    tine_map_set(&j->runs, group, node_at(j, place.opener).frame.index, 1);
    tine_map_intern(&j->anchors, place.opener.index, 0, node_at(j, place.body).caller.index);
}

static int by_group_and_time(const void *left, const void *right)
{
    const sighting *a = left, *b = right;
    return a->group != b->group ? TINE_ORDER(a->group, b->group) : TINE_ORDER(a->time, b->time);
}

// The last sighting up to `time`, else the first; NULL if the group has none.
static const sighting *latest_sighting(const joiner *j, uint64_t group, uint64_t time)
{
    const sighting *all = j->sightings.items, wanted = {.group = group, .time = time};
    size_t low = TINE_BISECT(at, 0, j->sightings.count, by_group_and_time(&all[at], &wanted) <= 0);
    if (low && all[low - 1].group == group)
        return &all[low - 1];
    return low < j->sightings.count && all[low].group == group ? &all[low] : NULL;
}

static bool is_near(const sighting *seen, uint64_t time)
{
    return time + NEAR >= seen->time && time <= seen->until + NEAR;
}

// Regions may be far shorter than the time between samples, so the last to be seen need not be the
// present one. Running the same function is better evidence, but a tail call can hide that, and an
// opener with no share of the work never runs it. NULL if there is no evidence.
static const sighting *choose_sighting(const joiner *j, uint64_t all, uint64_t group, uint64_t time)
{
    const sighting *last = latest_sighting(j, all, time), *alike = latest_sighting(j, group, time);
    if (!last)
        return NULL;
    uint32_t frame = node_at(j, last->opener).frame.index;
    if (tine_map_get(&j->runs, group, frame) || (last->time <= time && time < last->until))
        return last;
    bool has_no_share = !tine_map_get(&j->runs, all, frame);
    return is_near(last, time) && (!alike || (has_no_share && !is_near(alike, time))) ? last
                                                                                      : alike;
}

static tine_stack_id graft(joiner *j, tine_stack_id stack, tine_stack_id opener)
{
    tine_stack_id root = node_at(j, j->teams->places.items[stack.index].body).caller, made = {0};
    for (; stack.index != root.index && !made.index; stack = node_at(j, stack).caller)
        if (!(made.index = tine_map_get(&j->grafts, stack.index, opener.index)))
            TINE_PUSH(&j->climbed, stack);
    if (!made.index)
        made.index = tine_map_get(&j->anchors, opener.index, 0);
    // The opener was never seen in the body, so the worker's own frame of the runtime calls it.
    if (!made.index) {
        made = opener;
        TINE_PUSH(&j->climbed, root);
    }
    while (j->climbed.count) {
        tine_stack_id own = j->climbed.items[--j->climbed.count];
        tine_stack_node node = {made, node_at(j, own).frame};
        uint32_t fresh = (uint32_t)j->trace->stacks.count;
        made.index = tine_map_intern(&j->children, made.index, node.frame.index, fresh);
        if (made.index == fresh) {
            TINE_PUSH(&j->trace->stacks, node);
            place_next_stack(j);
        }
        tine_map_set(&j->grafts, own.index, opener.index, made.index);
    }
    return made;
}

// `weight` is 0 for what is no sample.
static void join(joiner *j, tine_thread_id thread, uint64_t time, uint64_t weight,
                 tine_stack_id *stack)
{
    tine_team_place place = j->teams->places.items[stack->index];
    if (!place.is_worker || !place.body.index)
        return;
    // The opener's sample of the same moment is as likely to come just after.
    time += weight / 2;
    const sighting *seen = choose_sighting(j, group_of(j, thread, (tine_stack_id){0}),
                                           group_of(j, thread, place.body), time);
    if (!seen)
        return;
    uint32_t only = tine_map_get(&j->only_openers, group_of(j, thread, place.body), 0);
    *stack = graft(j, *stack, seen->opener);
    j->teams->joined += weight;
    j->teams->joined_by_time += only == seen->opener.index ? 0 : weight;
}

static void join_workers(joiner *j)
{
    tine_samples *samples = &j->trace->samples;
    for (size_t i = 0; i < samples->count; i++)
        if (!tine_stack_is_truncated(samples->quality[i]))
            observe(j, samples->thread[i], samples->time[i], samples->time[i], samples->stack[i]);
    TINE_EACH (each, &j->trace->intervals)
        if (!tine_stack_is_truncated(each->quality) && !(each->flags & TINE_INTERVAL_BORROWED))
            observe(j, each->thread, each->start, each->end, each->stack);
    TINE_SORT(&j->sightings, by_group_and_time);

    // A made-up trace could ask for a copy of every stack under every opener.
    size_t most_stacks = 4 * j->trace->stacks.count + samples->count + 65536;
    for (size_t i = 0; i < samples->count && j->trace->stacks.count < most_stacks; i++)
        if (!tine_stack_is_truncated(samples->quality[i]))
            join(j, samples->thread[i], samples->time[i], samples->weight[i], &samples->stack[i]);
    TINE_EACH (each, &j->trace->intervals)
        if (!tine_stack_is_truncated(each->quality) && j->trace->stacks.count < most_stacks)
            join(j, each->thread, each->start, 0, &each->stack);
}

void tine_teams_find(tine_trace *trace, const tine_symbols *symbols, const uint8_t *roles,
                     tine_teams *out)
{
    *out = (tine_teams){0};
    if (!memchr(roles, TINE_ROLE_OPENMP, trace->frames.count))
        return;
    joiner j = {.trace = trace, .symbols = symbols, .roles = roles, .teams = out};
    out->parts = tine_alloc(trace->threads.count, sizeof *out->parts);
    find_opening_frames(&j);
    TINE_EXTEND(&out->places, 1);
    while (out->places.count < trace->stacks.count)
        place_next_stack(&j);
    join_workers(&j);

    free(j.opens);
    TINE_RELEASE(&j.sightings);
    TINE_RELEASE(&j.climbed);
    tine_map *const maps[] = {&j.runs, &j.anchors, &j.only_openers, &j.children, &j.grafts};
    for (size_t i = 0; i < TINE_COUNT(maps); i++)
        tine_map_release(maps[i]);
}

void tine_teams_release(tine_teams *teams)
{
    TINE_RELEASE(&teams->places);
    free(TINE_TAKE(teams->parts));
}
