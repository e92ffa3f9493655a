/* An archive of one location. The input is its four files: anchor, global definitions, local
 * definitions and events, with "\n--\n" between them. */
#include "formats/otf2/archive.h"
#include "support.h"
#include "trace/calls.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void check_batch(const rks_defs *defs, const rks_batch *batch, uint64_t *time)
{
    for (size_t at = 0; at < batch->count; at++) {
        const rks_layout *layout = &rks_event_layouts[batch->kinds[at]];
        uint64_t region;
        const uint64_t *fields = rks_batch_fields(batch, at, &region);
        if (batch->times[at] < *time) abort();
        *time = batch->times[at];
        for (size_t field = 0; field < rks_layout_size(layout, fields); field++) {
            rks_type type = rks_layout_type(layout, fields, field);
            if (rks_type_is_reference(type) && fields[field] != RKS_NONE &&
                fields[field] >= rks_defs_count(defs, type))
                abort();
        }
    }
    for (size_t at = 0; at < batch->attribute_count; at++)
        if (batch->attributes[at].event >= batch->count) abort();
}

static void read_trace(rks_trace *trace)
{
    const rks_defs *defs = rks_trace_defs(trace);
    uint8_t *packed;
    size_t size;
    rks_defs *copy = NULL;
    if (rks_defs_pack(defs, &packed, &size, NULL) || rks_defs_unpack(packed, size, &copy, NULL))
        abort();
    rks_defs_close(copy);
    free(packed);

    rks_calls *calls;
    rks_batch batch;
    uint64_t time = 0;
    if (rks_calls_open(trace, &calls, NULL) == RKS_OK && rks_calls_start(calls, 0, NULL) == RKS_OK)
        while (rks_calls_next(calls, &batch, NULL) == RKS_OK && batch.count > 0)
            check_batch(defs, &batch, &time);
    rks_calls_close(calls);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"t.otf2", "t.def", "t/0.def", "t/0.evt"};
    char folder[4096];
    snprintf(folder, sizeof folder, "%s/t", fuzz_folder());
    mkdir(folder, 0700);
    for (size_t at = 0; at < RKS_COUNT(names); at++) {
        const uint8_t *end = size ? memmem(bytes, size, "\n--\n", 4) : NULL;
        size_t length = end ? (size_t)(end - bytes) : size;
        fuzz_file(names[at], bytes, length);
        length += end ? 4 : 0;
        bytes += length;
        size -= length;
    }
    rks_context *ctx = fuzz_context();
    rks_trace *trace;
    if (rks_otf2_open(ctx, fuzz_folder(), &trace, NULL) == RKS_OK) read_trace(trace);
    rks_trace_close(trace);
    rks_context_close(ctx);
    return 0;
}
