// The input is tried as an address, as what ssh said, and as the messages of either end.
#include "fuzz/fuzz.h"

#include "remote/replica.h"
#include "remote/stages.h"

static void read_text(const char *text)
{
    tine_address address = {.destination = "host"};
    tine_error_free(tine_address_parse(text, &address));
    if (*address.destination == '-' || strpbrk(address.destination, " \n$`'\";|&()<>\\"))
        abort();
    tine_error_free(tine_stage_explain(&address, 255, text));
}

static void read_bodies(tine_bytes body)
{
    tine_order order;
    tine_order_get(body, &order);
    TINE_RELEASE(&order.words);
    tine_want_get(body, &(tine_want){0});
    tine_reply_get(body, &(tine_control_status){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TINE_AUTO_FREE char *text = tine_copy_bytes(data, size);
    read_text(text);

    char dir[] = "/tmp/tine-fuzz-XXXXXX";
    if (!mkdtemp(dir))
        abort();
    setenv("XDG_CACHE_HOME", dir, true);
    tine_replica replica;
    tine_replica_init(&replica, dir, "host", &(tine_finalize_options){0});
    tine_inbox inbox = {0};
    tine_inbox_add(&inbox, (tine_bytes){data, size});
    TINE_AUTO_BUFFER wants = {0};
    for (tine_message message; tine_inbox_take(&inbox, &message);) {
        read_bodies(message.body);
        tine_error_free(tine_replica_take(&replica, &message));
        if (message.type == TINE_MESSAGE_END && !wants.count)
            tine_fetch_ask(replica.fetch, TINE_FETCH_BINARIES, &wants);
    }
    TINE_RELEASE(&inbox.bytes);
    tine_replica_release(&replica);
    tine_error_free(tine_folder_remove(dir));
    return 0;
}
