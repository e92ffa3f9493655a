#include "formats/pv3d/ext/directory.h"

#include <libdeflate.h>

enum { INDEX_ENTRIES = 1024 };

static const char *const layer_names[RKS_EXT_LAYER_LIMIT] = {
    [RKS_EXT_EVENTS] = "events",
    [RKS_EXT_CALLS] = "calls",
    [RKS_EXT_CONTEXT] = "context",
    [RKS_EXT_SAMPLES] = "samples",
    [RKS_EXT_SERIES] = "series",
    [RKS_EXT_MESSAGES] = "messages",
    [RKS_EXT_UNMATCHED] = "unmatched",
    [RKS_EXT_FLOWS] = "flows",
    [RKS_EXT_PYRAMID] = "pyramid",
    [RKS_EXT_OVERVIEW] = "overview",
    [RKS_EXT_USAGE] = "usage",
    [RKS_EXT_ORDINALS] = "ordinals",
    [RKS_EXT_ITERATIONS] = "iterations",
    [RKS_EXT_REGION_QUANTILES] = "quantiles",
    [RKS_EXT_CHECKPOINTS] = "checkpoints",
    [RKS_EXT_STRINGS] = "strings",
    [RKS_EXT_ROW_NAMES] = "row_names",
    [RKS_EXT_ROWS] = "rows",
    [RKS_EXT_NODES] = "nodes",
    [RKS_EXT_REGIONS] = "regions",
    [RKS_EXT_COUNTERS] = "counters",
    [RKS_EXT_METRICS] = "metrics",
    [RKS_EXT_ATTRIBUTES] = "attributes",
    [RKS_EXT_COMMUNICATORS] = "communicators",
    [RKS_EXT_TOPOLOGIES] = "topologies",
    [RKS_EXT_DEFINITIONS] = "def:records",
};

static const rks_ext_heading index_headings[] = {
    {.name = "begin"},  {.name = "length"}, {.name = "first"}, {.name = "count"},
    {.name = "offset"}, {.name = "size"},   {.name = "below"}, {0},
};

static const rks_ext_heading layer_headings[] = {
    {"layer.name", RKS_EXT_TEXT}, {.name = "layer.time_shift"}, {.name = "layer.row_shift"},
    {.name = "layer.offset"},     {.name = "layer.size"},       {0},
};

typedef struct indexer {
    rks_ext_sink *sink;
    rks_ext_table table;
    rks_ext_sheet index;
    rks_ext_sheet layers;
} indexer;

static rks_status append(rks_ext_sink *sink, rks_ext_table *table, rks_ext_entry *entry,
                         rks_error *err)
{
    const uint8_t *bytes;
    size_t size;
    RKS_TRY(rks_ext_seal(table, &bytes, &size, err));
    entry->offset = sink->end;
    entry->size = (uint32_t)size;
    sink->end += size;
    return rks_output_write_at(sink->output, entry->offset, bytes, size, err);
}

/* The weight of an entry for an index table is the size of the tiles below it. */
static rks_status write_index_table(indexer *out, const rks_ext_entry *entries, size_t count,
                                    bool are_tiles, rks_ext_entry *parent, rks_error *err)
{
    uint64_t begin = UINT64_MAX;
    uint64_t end = 0;
    uint32_t first = UINT32_MAX;
    uint32_t after = 0;
    uint64_t total = 0;
    for (const rks_ext_entry *entry = entries; entry < entries + count; entry++) {
        const rks_ext_box *box = &entry->box;
        uint64_t below = are_tiles ? 0 : entry->weight;
        rks_ext_cell record[] = {{box->begin},    {box->length}, {box->first}, {box->count},
                                 {entry->offset}, {entry->size}, {below}};
        rks_ext_sheet_put(&out->index, record);
        begin = RKS_MIN(begin, box->begin);
        end = RKS_MAX(end, box->begin + box->length);
        first = RKS_MIN(first, box->first);
        after = RKS_MAX(after, box->first + box->count);
        total += are_tiles ? entry->size : below;
    }
    rks_ext_add_sheet(&out->table, &out->index);
    *parent = (rks_ext_entry){.box = {begin, end - begin, first, after - first}, .weight = total};
    return append(out->sink, &out->table, parent, err);
}

/* Each tier of the index replaces the entries below it. */
static rks_status write_level(indexer *out, rks_ext_entry *entries, size_t count, rks_error *err)
{
    uint32_t level = entries->level;
    for (bool are_tiles = true; are_tiles || count > 1; are_tiles = false) {
        size_t tables = 0;
        for (size_t first = 0; first < count; first += INDEX_ENTRIES)
            RKS_TRY(write_index_table(out, entries + first, RKS_MIN(count - first, INDEX_ENTRIES),
                                      are_tiles, &entries[tables++], err));
        count = tables;
    }
    rks_ext_cell record[] = {{.text = layer_names[level >> 16]},
                             {(uint8_t)level},
                             {(uint8_t)(level >> 8)},
                             {entries->offset},
                             {entries->size}};
    rks_ext_sheet_put(&out->layers, record);
    return RKS_OK;
}

static rks_status write_all(indexer *out, rks_ext_table *directory, uint64_t start, rks_error *err)
{
    rks_ext_sink *sink = out->sink;
    rks_ext_entry *entries = sink->placed.items;
    for (size_t first = 0, end = 0; first < sink->placed.count; first = end) {
        while (end < sink->placed.count && entries[end].level == entries[first].level)
            end++;
        RKS_TRY(write_level(out, entries + first, end - first, err));
    }
    rks_ext_add_sheet(directory, &out->layers);
    rks_ext_entry place;
    RKS_TRY(append(sink, directory, &place, err));
    rks_ext_footer footer = {.start = start, .directory = place.offset, .version = RKS_EXT_VERSION};
    footer.checksum = libdeflate_crc32(0, &footer, offsetof(rks_ext_footer, checksum));
    memcpy(footer.magic, RKS_EXT_MAGIC, sizeof footer.magic);
    sink->end += sizeof footer;
    return rks_output_write_at(sink->output, sink->end - sizeof footer, &footer, sizeof footer,
                               err);
}

rks_status rks_ext_write_directory(rks_ext_sink *sink, rks_ext_table *directory, uint64_t start,
                                   rks_error *err)
{
    indexer out = {
        .sink = sink, .index.headings = index_headings, .layers.headings = layer_headings};
    rks_status status = write_all(&out, directory, start, err);
    rks_ext_table_release(&out.table);
    rks_ext_sheet_release(&out.index);
    rks_ext_sheet_release(&out.layers);
    return status;
}
