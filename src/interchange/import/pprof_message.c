#include "interchange/import/pprof_message.h"

#include "interchange/import.h"

#include <inttypes.h>

bool tine_wire_next(tine_cursor *c, tine_wire_field *out)
{
    if (!tine_cursor_left(c))
        return false;
    uint64_t tag = tine_cursor_varint(c);
    *out = (tine_wire_field){.number = tag >> 3, .wire = tag & 7};
    if (out->wire == WIRE_VARINT)
        out->value = tine_cursor_varint(c);
    else if (out->wire == WIRE_BYTES)
        out->bytes = tine_cursor_blob(c);
    else if (out->wire == WIRE_FIXED64 || out->wire == WIRE_FIXED32)
        out->value = tine_cursor_le(c, out->wire == WIRE_FIXED64 ? 8 : 4);
    else
        c->failed = true;
    c->failed |= !out->number;
    return !c->failed;
}

static bool read_scalars(tine_bytes message, tine_scalars *out)
{
    tine_cursor c = tine_cursor_over(message);
    for (tine_wire_field field; tine_wire_next(&c, &field);)
        if (field.wire != WIRE_BYTES && field.number < TINE_SCALAR_FIELDS)
            out->of[field.number] = field.value;
    return !c.failed;
}

tine_scalars tine_message_scalars(tine_bytes message)
{
    tine_scalars scalars = {0};
    read_scalars(message, &scalars);
    return scalars;
}

// Each of these messages has its id in field 1.
static bool add_to_table(tine_message_table *table, tine_bytes message)
{
    tine_scalars scalars = {0};
    if (!read_scalars(message, &scalars) || table->messages.count == UINT32_MAX - 1)
        return false;
    TINE_PUSH(&table->messages, message);
    tine_map_set(&table->positions, scalars.of[1], 0, (uint32_t)table->messages.count);
    return true;
}

static bool add_field(tine_pprof *profile, const tine_wire_field *field)
{
    if (field->wire != WIRE_BYTES) {
        if (field->number < TINE_SCALAR_FIELDS)
            profile->scalars.of[field->number] = field->value;
        return field->number > PROFILE_STRING;
    }
    if (field->number == PROFILE_MAPPING)
        return add_to_table(&profile->mappings, field->bytes);
    if (field->number == PROFILE_LOCATION)
        return add_to_table(&profile->locations, field->bytes);
    if (field->number == PROFILE_FUNCTION)
        return add_to_table(&profile->functions, field->bytes);
    if (field->number == PROFILE_SAMPLE_TYPE &&
        profile->sample_types.count <= TINE_MOST_PPROF_TYPES)
        TINE_PUSH(&profile->sample_types, field->bytes);
    else if (field->number == PROFILE_SAMPLE)
        TINE_PUSH(&profile->samples, field->bytes);
    else if (field->number == PROFILE_PERIOD_TYPE)
        profile->period_type = field->bytes;
    else if (field->number == PROFILE_STRING)
        TINE_PUSH(&profile->strings,
                  tine_arena_copy_bytes(&profile->arena, field->bytes.data, field->bytes.size));
    return true;
}

tine_error *tine_pprof_parse(tine_bytes input, tine_pprof *out)
{
    tine_cursor c = tine_cursor_over(input);
    while (tine_cursor_left(&c)) {
        size_t offset = c.pos;
        tine_wire_field field;
        if (!tine_wire_next(&c, &field))
            return tine_import_damage(offset, "a field is malformed, or runs past the end");
        if (!add_field(out, &field))
            return tine_import_damage(offset, "field %" PRIu64 " is malformed", field.number);
    }
    return NULL;
}

void tine_pprof_release(tine_pprof *profile)
{
    tine_message_table *tables[] = {&profile->mappings, &profile->locations, &profile->functions};
    for (size_t i = 0; i < TINE_COUNT(tables); i++) {
        TINE_RELEASE(&tables[i]->messages);
        tine_map_release(&tables[i]->positions);
    }
    TINE_RELEASE(&profile->sample_types);
    TINE_RELEASE(&profile->samples);
    TINE_RELEASE(&profile->strings);
    tine_arena_release(&profile->arena);
}
