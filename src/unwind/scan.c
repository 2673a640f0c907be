#include "unwind/scan.h"

#include "base/map.h"
#include "base/vec.h"

// A value in terms of the registers at the first instruction: base + offset, or what memory held
// there.
typedef struct {
    enum {
        UNKNOWN,
        DIRECT,
        LOADED
    } kind;
    enum tine_role base;
    int64_t offset;
} value;

typedef struct {
    uint64_t address;
    value of[TINE_ROLES];
    value stored_at[TINE_ROLES], stored[TINE_ROLES]; // Each register's first store on this path.
} path;

typedef TINE_VEC(path) path_list;

static bool is_same(value a, value b)
{
    return a.kind != UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static value plus(value start, int64_t offset)
{
    if (start.kind == DIRECT)
        return (value){DIRECT, start.base, start.offset + offset};
    return offset ? (value){0} : start;
}

static value load(const path *p, value place)
{
    for (size_t role = 0; role < TINE_ROLES; role++)
        if (is_same(place, p->stored_at[role]))
            return p->stored[role];
    return place.kind == DIRECT ? (value){LOADED, place.base, place.offset} : (value){0};
}

static void apply(path *p, const tine_effect *effect)
{
    value place = plus(p->of[effect->base], effect->offset), *subject = &p->of[effect->subject];
    switch (effect->kind) {
    case TINE_EFFECT_COPY:
        *subject = place;
        break;
    case TINE_EFFECT_LOAD:
        *subject = load(p, place);
        break;
    case TINE_EFFECT_STORE:
        if (p->stored_at[effect->subject].kind == UNKNOWN) {
            p->stored_at[effect->subject] = place;
            p->stored[effect->subject] = *subject;
        }
        break;
    case TINE_EFFECT_CLOBBER:
        *subject = (value){0};
        break;
    }
}

// False if the rule cannot say where `held` is.
static bool recover(tine_rule *rule, unsigned reg, enum tine_role role, value held, value cfa)
{
    if (held.kind == LOADED && held.base == cfa.base && held.offset < cfa.offset)
        tine_rule_save(rule, reg, TINE_RECOVER_AT_CFA, (int32_t)(held.offset - cfa.offset));
    else
        return is_same(held, (value){DIRECT, role, 0});
    return true;
}

static bool conclude(const tine_isa *isa, const path *p, tine_rule *out)
{
    value sp = p->of[TINE_SP];
    value cfa = isa->has_link_register ? sp : plus(sp, isa->word_size);
    value destination = isa->has_link_register ? p->of[TINE_LINK] : load(p, sp);
    // A function that aligns its stack gets its sp back from some other register.
    if (sp.kind == UNKNOWN && !isa->has_link_register &&
        is_same(p->of[TINE_FP], (value){LOADED, TINE_FP, 0})) {
        *out = (tine_rule){.kind = TINE_RULE_REALIGNED};
        return true;
    }
    // V8 reloads the frame pointer from its record, and drops the frame by its size.
    if (sp.kind == DIRECT && sp.base == TINE_SP && !isa->has_link_register &&
        is_same(p->of[TINE_FP], (value){LOADED, TINE_FP, 0})) {
        *out = (tine_rule){.kind = TINE_RULE_FRAME_POINTER};
        return true;
    }
    if (sp.kind != DIRECT || sp.base == TINE_LINK || sp.offset < 0 || cfa.offset > INT32_MAX)
        return false;
    tine_rule rule = {
        .kind = TINE_RULE_SCANNED,
        .cfa_register = cfa.base == TINE_SP ? isa->sp : isa->fp,
        .cfa_offset = (int32_t)cfa.offset,
        .return_column = isa->return_column,
    };
    if (!recover(&rule, isa->return_column, TINE_LINK, destination, cfa))
        return false;
    if (!recover(&rule, isa->fp, TINE_FP, p->of[TINE_FP], cfa))
        tine_rule_save(&rule, isa->fp, TINE_RECOVER_UNDEFINED, 0);
    *out = rule;
    return true;
}

typedef struct {
    const tine_isa *isa;
    const tine_window *code;
    size_t budget;
    tine_map visited;
    // A call may never return, and what follows it is then another function's code. So paths
    // past a call wait until those with fewer calls have run out.
    path_list open, past_a_call;
} search;

static bool follow(search *s, path p, tine_rule *out)
{
    tine_instruction next;
    while (s->budget && !tine_map_get(&s->visited, p.address, 0) &&
           s->isa->decode(s->isa, s->code, p.address, &next)) {
        s->budget--;
        tine_map_set(&s->visited, p.address, 0, 1);
        for (size_t i = 0; i < next.count; i++)
            apply(&p, &next.effects[i]);
        p.address += next.size;
        switch (next.flow) {
        case TINE_FLOW_NEXT:
            break;
        case TINE_FLOW_BRANCH:
            TINE_PUSH(&s->open, p);
            s->open.items[s->open.count - 1].address = next.target;
            break;
        case TINE_FLOW_JUMP:
            p.address = next.target;
            break;
        case TINE_FLOW_CALL:
            TINE_PUSH(&s->past_a_call, p);
            return false;
        case TINE_FLOW_RETURN:
        case TINE_FLOW_STUB_JUMP:
            return conclude(s->isa, &p, out);
        case TINE_FLOW_COMPUTED_JUMP: // A tail call if the frame is gone; else a switch.
            return p.of[TINE_FP].kind == LOADED && p.of[TINE_SP].offset > p.of[TINE_FP].offset &&
                   conclude(s->isa, &p, out);
        case TINE_FLOW_TRAP:
            return false;
        }
    }
    return false;
}

bool tine_scan_rule(const tine_isa *isa, const tine_window *code, uint64_t address, size_t budget,
                    tine_rule *out)
{
    search s = {.isa = isa, .code = code, .budget = budget};
    path start = {.address = address};
    for (size_t role = 0; role < TINE_ROLES; role++)
        start.of[role] = (value){DIRECT, (enum tine_role)role, 0};
    TINE_PUSH(&s.open, start);

    bool found = false;
    while (!found && s.open.count) {
        found = follow(&s, s.open.items[--s.open.count], out);
        if (!s.open.count) {
            path_list emptied = s.open;
            s.open = s.past_a_call;
            s.past_a_call = emptied;
        }
    }
    tine_map_release(&s.visited);
    TINE_RELEASE(&s.open);
    TINE_RELEASE(&s.past_a_call);
    return found;
}
