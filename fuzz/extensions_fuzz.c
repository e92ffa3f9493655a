/* The extensions of a PV3D file: the check, and the trace that is read from them. */
#include "formats/pv3d/ext/read.h"
#include "support.h"
#include "trace/calls.h"
#include <libdeflate.h>
#include <stdlib.h>

/* Mutations would otherwise never get past a checksum. */
static void repair_checksums(uint8_t *bytes, size_t size)
{
    rks_ext_footer footer;
    if (size < sizeof footer) return;
    size_t end = size - sizeof footer;
    memcpy(&footer, bytes + end, sizeof footer);
    footer.checksum = libdeflate_crc32(0, &footer, offsetof(rks_ext_footer, checksum));
    memcpy(bytes + end, &footer, sizeof footer);
    uint32_t head[2];
    for (size_t at = footer.start; at < end && end - at >= sizeof head; at += head[0]) {
        memcpy(head, bytes + at, sizeof head);
        if (head[0] < sizeof head || head[0] > end - at) return;
        head[1] = libdeflate_crc32(0, bytes + at + sizeof head, head[0] - sizeof head);
        memcpy(bytes + at, head, sizeof head);
    }
}

static void read_all(rks_trace *trace)
{
    const rks_defs *defs = rks_trace_defs(trace);
    rks_calls *reader;
    if (rks_calls_open(trace, &reader, NULL) != RKS_OK) return;
    for (uint32_t location = 0; location < defs->location_count; location++) {
        if (rks_calls_start(reader, location, NULL) != RKS_OK) break;
        uint64_t now = 0;
        for (rks_batch batch; rks_calls_next(reader, &batch, NULL) == RKS_OK && batch.count;) {
            for (size_t i = 0; i < batch.count; i++) {
                if (batch.times[i] < now) abort();
                if (rks_event_is_call(batch.kinds[i]) && batch.args[i] >= defs->region_count)
                    abort();
                now = batch.times[i];
            }
        }
    }
    rks_calls_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    uint8_t *sealed = malloc(size + 1);
    if (!sealed) return 0;
    repair_checksums(memcpy(sealed, bytes, size), size);
    rks_context *ctx = fuzz_context();
    rks_ext_file *file;
    rks_trace *trace = NULL;
    if (rks_ext_open(fuzz_file("input.pv3dbin", sealed, size), &file, NULL) == RKS_OK && file) {
        rks_ext_check(ctx, file, NULL);
        if (rks_ext_open_trace(ctx, file, &trace, NULL) == RKS_OK) read_all(trace);
    }
    rks_trace_close(trace);
    rks_context_close(ctx);
    free(sealed);
    return 0;
}
