// The input is tried as a whole trace, as the contents of a chunk, and as a manifest.
#include "fuzz/fuzz.h"

#include "trace/chunk.h"
#include "trace/layout.h"
#include "trace/manifest.h"
#include "trace/trace.h"

static void read_trace(tine_bytes bytes)
{
    TINE_AUTO(tine_trace) trace = NULL;
    TINE_AUTO(tine_error) err = tine_trace_parse(bytes, TINE_TRACE_WHOLE, &trace);
    for (size_t i = 0; !err && i < trace->samples.count; i++) {
        tine_stack_id stack = trace->samples.stack[i];
        tine_stack_node node = trace->stacks.items[stack.index];
        tine_module_id module = trace->frames.items[node.frame.index].module;
        if ((stack.index && node.caller.index >= stack.index) ||
            !trace->modules.items[module.index].path ||
            !trace->threads.items[trace->samples.thread[i].index].name)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tine_codec codec;
    tine_bytes input = {data, size};
    read_trace(input);
    TINE_AUTO_BUFFER chunk = {0};
    tine_chunk_pack(&codec, TINE_TRACE_TAG, 1, input, &chunk);
    read_trace(tine_buffer_bytes(&chunk));
    TINE_AUTO(tine_manifest) manifest = NULL;
    tine_error_free(tine_manifest_parse(input, &manifest));
    return 0;
}
