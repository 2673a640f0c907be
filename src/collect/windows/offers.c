#include "collect/offers.h"

#include "collect/etw/windows/session.h"
#include "collect/windows/census.h"
#include "collect/windows/guard.h"

static tine_offer probe_guard(tine_arena *arena)
{
    const char *name = "tine-guard.exe";
    tine_guard *guard = NULL;
    TINE_AUTO(tine_error) err = tine_guard_start(&guard);
    if (err)
        return (tine_offer){name, TINE_UNAVAILABLE, tine_arena_copy(arena, err->cause),
                            "unpack the whole zip into one folder"};
    return (tine_offer){name, TINE_READY, "it will resume the target if tine is killed", NULL};
}

static tine_offer probe_clocks(tine_arena *arena)
{
    (void)arena;
    const char *name = "thread clocks";
    if (!QueryThreadCycleTime(GetCurrentThread(), &(ULONG64){0}))
        return (tine_offer){name, TINE_LIMITED,
                            "cycles are not counted, as under Wine, so CPU time moves in steps",
                            "profile runs of a second or more"};
    if (tine_thread_activity(GetCurrentThread()) != TINE_ACTIVITY_RUNNING)
        return (tine_offer){name, TINE_LIMITED,
                            "a thread's state is not told, so it is judged from its stack",
                            "use Windows 10 or later"};
    return (tine_offer){name, TINE_READY, "each thread's cycles and state can be read", NULL};
}

static void WINAPI ignore(EVENT_RECORD *event)
{
    (void)event;
}

static tine_offer probe_session(tine_arena *arena)
{
    const char *name = "kernel session (ETW)";
    tine_etw_session session = {0};
    tine_etw_leftovers leftovers = {0};
    TINE_AUTO(tine_error)
    err = tine_etw_session_open(&session, &(tine_plan){.wants_hardware = true}, &leftovers, ignore,
                                NULL);
    const tine_error *lack = err ? err : session.no_counters;
    tine_offer offer = {name, TINE_READY, "it can sample the whole system, and counters", NULL};
    if (lack)
        offer =
            (tine_offer){name, err ? TINE_UNAVAILABLE : TINE_LIMITED,
                         tine_arena_copy(arena, lack->cause), tine_arena_copy(arena, lack->remedy)};
    tine_etw_session_close(&session);
    return offer;
}

static tine_offer probe_symbol_path(tine_arena *arena)
{
    const char *name = "symbol path", *path = getenv("_NT_SYMBOL_PATH");
    if (!path || !*path)
        return (tine_offer){
            name, TINE_LIMITED,
            "_NT_SYMBOL_PATH is not set, so Windows' own DLLs have only exports",
            "run: set _NT_SYMBOL_PATH=srv*%TEMP%\\symbols*https://msdl.microsoft.com/"
            "download/symbols"};
    return (tine_offer){name, TINE_READY,
                        tine_arena_format(arena, "set to %s (not contacted)", path), NULL};
}

void tine_offers_probe(tine_arena *arena, tine_offers *to)
{
    static tine_offer (*const probes[])(tine_arena *) = {probe_guard, probe_clocks, probe_session,
                                                         probe_symbol_path};
    for (size_t i = 0; i < TINE_COUNT(probes); i++)
        TINE_PUSH(to, probes[i](arena));
}
