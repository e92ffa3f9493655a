/* A raw trace. The input is the plain sections of its two blocks, so that checksums and DEFLATE do
 * not keep the fuzzer from the parsers: four lengths and a number of events, then the
 * definitions and the three sections of events. The rest is appended to the segment as it is. */
#include "support.h"

#include "record/drain/blocks.h"
#include "record/drain/reader.h"
#include <stdlib.h>
#include <string.h>

enum { SECTIONS = 4 };

static void add_block(rks_bytes *file, rks_block_head head, const rks_bytes *sections, size_t count)
{
    rks_codec codec = {0};
    size_t begin = file->count;
    if (!rks_block_begin(file, head)) abort();
    for (size_t i = 0; i < count; i++)
        if (!rks_section_pack(&codec, &sections[i], file)) abort();
    rks_block_end(file, begin);
    rks_codec_release(&codec);
}

static void read_all(const char *defs_path)
{
    rks_raw *raw;
    rks_raw_cursor *cursor;
    const rks_raw_event *events;
    size_t count;
    if (rks_raw_open(defs_path, &raw, NULL) != RKS_OK || !raw) return;
    if (rks_raw_cursor_open(raw, 0, RKS_RAW_CALLS, &cursor, NULL) != RKS_OK) abort();
    while (rks_raw_next(cursor, &events, &count, NULL) == RKS_OK && count > 0)
        for (uint32_t path = events[count - 1].path; path; path = raw->paths[path].parent)
            if (!raw->modules[raw->paths[path].module].file) abort();
    rks_raw_cursor_close(cursor);
    rks_raw_close(raw);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const rks_raw_head head = {RKS_RAW_MAGIC, RKS_RAW_VERSION};
    rks_bytes sections[SECTIONS];
    size_t at = SECTIONS + 1;
    if (size < at) return 0;
    for (int i = 0; i < SECTIONS; i++) {
        sections[i] = (rks_bytes){(uint8_t *)bytes + at, RKS_MIN(bytes[i], size - at)};
        at += sections[i].count;
    }
    rks_bytes file = {0};
    add_block(&file, (rks_block_head){RKS_BLOCK_FINAL, .count = bytes[SECTIONS]}, sections + 1, 3);
    /* A section of 14 plain bytes is as long as an anchor. */
    add_block(&file, (rks_block_head){RKS_BLOCK_STATE}, &(rks_bytes){(uint8_t[14]){0}, 14}, 1);
    if (!rks_array_reserve(&file, size + sizeof head)) abort();
    memcpy(file.items + file.count, bytes + at, size - at);
    fuzz_file("process.0", file.items, file.count + size - at);

    memcpy(file.items, &head, sizeof head);
    file.count = sizeof head;
    add_block(&file, (rks_block_head){RKS_BLOCK_DEFINITIONS}, sections, 1);
    read_all(fuzz_file("process" RKS_RAW_DEFINITIONS_SUFFIX, file.items, file.count));
    free(file.items);
    return 0;
}
