#include "remote/message.h"

void tine_message_put(tine_buffer *to, enum tine_message_type type, tine_bytes body)
{
    tine_buffer_le(to, type, 1);
    tine_buffer_le(to, body.size, 4);
    tine_buffer_append(to, body.data, body.size);
}

void tine_message_put_byte(tine_buffer *to, enum tine_message_type type, unsigned byte)
{
    tine_message_put(to, type, (tine_bytes){&(uint8_t){(uint8_t)byte}, 1});
}

void tine_inbox_add(tine_inbox *inbox, tine_bytes bytes)
{
    if (inbox->used) {
        inbox->bytes.count -= inbox->used;
        memmove(inbox->bytes.items, inbox->bytes.items + inbox->used, inbox->bytes.count);
        inbox->used = 0;
    }
    tine_buffer_append(&inbox->bytes, bytes.data, bytes.size);
}

bool tine_inbox_take(tine_inbox *inbox, tine_message *out)
{
    tine_cursor c = tine_cursor_over(tine_buffer_bytes(&inbox->bytes));
    tine_cursor_seek(&c, inbox->used);
    uint8_t type = tine_cursor_u8(&c);
    uint32_t size = tine_cursor_le32(&c);
    inbox->is_garbled |= type >= TINE_MESSAGE_TYPES || size > TINE_MESSAGE_LIMIT;
    const uint8_t *body = tine_cursor_take(&c, size);
    if (c.failed || inbox->is_garbled)
        return false;
    inbox->used = c.pos;
    *out = (tine_message){type, {body, size}};
    return true;
}

void tine_order_put(tine_buffer *to, const tine_order *order)
{
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_text(&body, order->version);
    tine_buffer_text(&body, order->temporary_dir);
    tine_buffer_varint(&body, order->patience);
    tine_buffer_varint(&body, order->is_vtune);
    tine_buffer_varint(&body, order->names_all);
    TINE_EACH (word, &order->words)
        tine_buffer_text(&body, *word);
    tine_message_put(to, TINE_MESSAGE_ORDER, tine_buffer_bytes(&body));
}

bool tine_order_get(tine_bytes body, tine_order *out)
{
    tine_cursor c = tine_cursor_over(body);
    *out = (tine_order){.version = tine_cursor_text(&c)};
    out->temporary_dir = tine_cursor_text(&c);
    out->patience = tine_cursor_varint(&c);
    out->is_vtune = tine_cursor_varint(&c);
    out->names_all = tine_cursor_varint(&c);
    while (tine_cursor_left(&c))
        TINE_PUSH(&out->words, tine_cursor_text(&c));
    return !c.failed;
}

void tine_want_put(tine_buffer *to, const tine_want *want)
{
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, want->roles);
    tine_buffer_text(&body, want->module.path);
    tine_buffer_blob(&body, want->module.build_id);
    tine_buffer_varint(&body, want->module.file_size);
    tine_buffer_varint(&body, want->module.modified);
    tine_message_put(to, TINE_MESSAGE_WANT, tine_buffer_bytes(&body));
}

bool tine_want_get(tine_bytes body, tine_want *out)
{
    tine_cursor c = tine_cursor_over(body);
    *out = (tine_want){(unsigned)tine_cursor_below(&c, 1u << TINE_FILE_ROLES),
                       {.kind = TINE_MODULE_FILE}};
    out->module.path = tine_cursor_text(&c);
    out->module.build_id = tine_cursor_blob(&c);
    out->module.file_size = tine_cursor_varint(&c);
    out->module.modified = tine_cursor_varint(&c);
    return !c.failed;
}

void tine_sent_file_put(tine_buffer *to, const tine_sent_file *file)
{
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_varint(&body, file->role);
    tine_buffer_text(&body, file->path);
    tine_buffer_blob(&body, file->build_id);
    tine_buffer_varint(&body, file->size);
    tine_message_put(to, TINE_MESSAGE_FILE, tine_buffer_bytes(&body));
}

bool tine_sent_file_get(tine_bytes body, tine_sent_file *out)
{
    tine_cursor c = tine_cursor_over(body);
    out->role = (enum tine_file_role)tine_cursor_below(&c, TINE_FILE_ROLES);
    out->path = tine_cursor_text(&c);
    out->build_id = tine_cursor_blob(&c);
    out->size = tine_cursor_varint(&c);
    return !c.failed && out->size;
}

void tine_reply_put(tine_buffer *to, const tine_control_status *status)
{
    const uint64_t fields[] = {status->elapsed,   status->paused,    status->samples,
                               status->lost,      status->bytes,     status->target_pid,
                               status->is_paused, status->was_paused};
    TINE_AUTO_BUFFER body = {0};
    for (size_t i = 0; i < TINE_COUNT(fields); i++)
        tine_buffer_varint(&body, fields[i]);
    tine_message_put(to, TINE_MESSAGE_REPLY, tine_buffer_bytes(&body));
}

bool tine_reply_get(tine_bytes body, tine_control_status *out)
{
    tine_cursor c = tine_cursor_over(body);
    *out = (tine_control_status){0};
    uint64_t *const counts[] = {&out->elapsed, &out->paused, &out->samples, &out->lost,
                                &out->bytes};
    for (size_t i = 0; i < TINE_COUNT(counts); i++)
        *counts[i] = tine_cursor_varint(&c);
    out->target_pid = (uint32_t)tine_cursor_varint(&c);
    out->is_paused = tine_cursor_varint(&c) != 0;
    out->was_paused = tine_cursor_varint(&c) != 0;
    return !c.failed;
}

void tine_conclusion_put(tine_buffer *to, const tine_conclusion *conclusion)
{
    const tine_error *failure = conclusion->failure;
    TINE_AUTO_BUFFER body = {0};
    tine_buffer_le(&body, conclusion->status, 1);
    tine_buffer_le(&body, conclusion->has_result, 1);
    tine_buffer_varint(&body, failure ? failure->code : 0);
    tine_buffer_text(&body, failure ? failure->cause : NULL);
    tine_buffer_text(&body, failure ? failure->remedy : NULL);
    tine_message_put(to, TINE_MESSAGE_END, tine_buffer_bytes(&body));
}

bool tine_conclusion_get(tine_bytes body, tine_conclusion *out)
{
    tine_cursor c = tine_cursor_over(body);
    *out = (tine_conclusion){.status = tine_cursor_u8(&c)};
    out->has_result = tine_cursor_u8(&c);
    uint64_t code = tine_cursor_varint(&c);
    const char *cause = tine_cursor_text(&c), *remedy = tine_cursor_text(&c);
    if (c.failed || !code)
        return !c.failed;
    out->failure = tine_error_new(code <= TINE_CANNOT_RUN ? code : TINE_FAILED, "%s", cause);
    if (*remedy)
        tine_error_remedy(out->failure, "%s", remedy);
    return true;
}
