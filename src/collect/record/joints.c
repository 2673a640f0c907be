#include "collect/record/joints.h"

#include "unwind/calls.h"

enum {
    POSSIBLE = 1,
    IMPOSSIBLE
};

static bool may_enter(tine_joints *joints, const tine_known_site *inner)
{
    uint32_t verdict = tine_map_get(&joints->by_function, inner->function, inner->module->number);
    if (!verdict) {
        verdict =
            tine_calls_may_enter(inner->module->code, inner->function) ? POSSIBLE : IMPOSSIBLE;
        tine_map_set(&joints->by_function, inner->function, inner->module->number, verdict);
    }
    return verdict == POSSIBLE;
}

static bool may_call(tine_joints *joints, const tine_site *caller, const tine_site *callee)
{
    const tine_known_site *outer = (const tine_known_site *)caller,
                          *inner = (const tine_known_site *)callee;
    if (callee->rule->kind != TINE_RULE_TABLE || caller->rule->kind == TINE_RULE_SIGNAL ||
        !outer->address || !inner->function)
        return true;
    uint32_t verdict = tine_map_get(&joints->by_frames, caller->frame.index, callee->frame.index);
    if (!verdict) {
        bool is_foreign = inner->module != outer->module;
        bool is_possible = tine_calls_may_lead(outer->module->code, outer->address,
                                               is_foreign ? 0 : inner->function) &&
                           (!is_foreign || may_enter(joints, inner));
        verdict = is_possible ? POSSIBLE : IMPOSSIBLE;
        tine_map_set(&joints->by_frames, caller->frame.index, callee->frame.index, verdict);
    }
    return verdict == POSSIBLE;
}

bool tine_joints_hold(tine_joints *joints, const tine_site *callee, const tine_site_list *tail)
{
    bool recurs = false; // `callee` is known to call itself.
    TINE_EACH (caller, tail) {
        if (!(recurs && *caller == callee) && !may_call(joints, *caller, callee))
            return false;
        recurs = *caller == callee;
        callee = *caller;
    }
    return true;
}

void tine_joints_release(tine_joints *joints)
{
    tine_map_release(&joints->by_frames);
    tine_map_release(&joints->by_function);
}
