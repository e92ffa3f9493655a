#include "formats/darshan/log.h"

#include "base/cursor.h"
#include "formats/darshan/autoperf.h"
#include "formats/darshan/inflow.h"
#include <stdlib.h>

enum {
    CELL = 8,
    MOST_CELLS = RKS_INFLOW_LIMIT / CELL,
    SEGMENT_BATCH = 512,
    LUSTRE_1_CELLS = 7,
    COMPONENT_COUNTERS = 7,
    HEATMAP_CELLS = 6,
};

/* Cells that older versions store among the ints and the newest does not. */
static const struct dropped {
    rks_darshan_module module;
    uint32_t until;
    size_t at, count;
} dropped_cells[] = {
    {RKS_DARSHAN_POSIX, 1, 6, 4},        /* stream counters, FOPENS first */
    {RKS_DARSHAN_PNETCDF_FILE, 2, 0, 2}, /* independent and collective opens */
    {RKS_DARSHAN_BGQ, 1, 0, 1},          /* padding */
};

/* Neighbouring ints of an older version that stay neighbours in the newest. */
struct run {
    size_t from, to, count;
};

struct rks_darshan_reader {
    rks_darshan *log;
    rks_darshan_module module;
    const rks_darshan_layout *layout;
    uint32_t version;
    struct dropped dropped;
    size_t int_cells, float_cells; /* as stored */
    RKS_ARRAY(struct run) runs;
    rks_inflow in;
    bool ended;
    const char *damage;
    bool omit; /* the record just decoded is not delivered */
    uint64_t decoded;
    rks_darshan_record record;
    uint64_t writes_left, reads_left;
    double first_bin_seconds;
    size_t first_bin_count;
    /* For what cannot be delivered where it lies. */
    RKS_ARRAY(int64_t) ints;
    double floats[RKS_POSIX_FLOAT_COUNT];
    char host[129];
    rks_darshan_component component;
    rks_darshan_segment *segments;
};

static size_t count_stored(const rks_darshan_counter *counters, size_t count, uint32_t version)
{
    size_t stored = 0;
    for (size_t i = 0; i < count; i++)
        stored += counters[i].since <= version;
    return stored;
}

rks_status rks_darshan_reader_open(rks_darshan *log, rks_darshan_module module,
                                   rks_darshan_reader **out, rks_error *err)
{
    rks_darshan_reader *reader = *out = calloc(1, sizeof *reader);
    if (!reader) return rks_fail_memory(err);
    const rks_darshan_region *region = rks_darshan_region_of(log, module);
    reader->ended = !region->readable;
    if (reader->ended) return RKS_OK;

    const rks_darshan_layout *layout = reader->layout = &rks_darshan_layouts[module];
    reader->log = log;
    reader->module = module;
    reader->version = region->version;
    for (size_t i = 0; i < RKS_COUNT(dropped_cells); i++)
        if (dropped_cells[i].module == module && region->version <= dropped_cells[i].until)
            reader->dropped = dropped_cells[i];
    reader->int_cells =
        count_stored(layout->ints, layout->int_count, region->version) + reader->dropped.count;
    reader->float_cells = count_stored(layout->floats, layout->float_count, region->version);
    rks_inflow_begin(&reader->in, log,
                     (rks_darshan_extent){log->offsets[module], region->stored_bytes});
    return RKS_OK;
}

void rks_darshan_reader_close(rks_darshan_reader *reader)
{
    if (!reader) return;
    rks_inflow_release(&reader->in);
    free(reader->ints.items);
    free(reader->runs.items);
    free(reader->segments);
    free(reader);
}

const char *rks_darshan_reader_damage(const rks_darshan_reader *reader)
{
    return reader->damage;
}

const rks_darshan_layout *rks_darshan_reader_layout(const rks_darshan_reader *reader)
{
    return reader->layout;
}

/* Damage ends the records, and is not a failure. */
static rks_status end_early(rks_darshan_reader *reader, const char *damage)
{
    reader->ended = true;
    reader->damage = damage;
    if (!atomic_exchange(&reader->log->damaged[reader->module], true))
        rks_warn_damage(reader->log->ctx, "%s: the %s module is damaged: %s", reader->log->path,
                        reader->layout->name, damage);
    return RKS_OK;
}

static const char impossible[] = "a record has an impossible size";

/* Has `cells` cells ready, or ends the records. */
static rks_status need(rks_darshan_reader *reader, uint64_t cells, rks_error *err)
{
    if (cells > MOST_CELLS) return end_early(reader, impossible);
    RKS_TRY(rks_inflow_need(&reader->in, cells * CELL, err));
    if (rks_inflow_ready(&reader->in) >= cells * CELL) return RKS_OK;
    return end_early(reader, reader->in.damage ? reader->in.damage : "it ends inside a record");
}

#define NEED(reader, cells, err)                                                                   \
    do {                                                                                           \
        RKS_TRY(need(reader, cells, err));                                                         \
        if ((reader)->ended) return RKS_OK;                                                        \
    } while (0)

static uint64_t peek(const rks_darshan_reader *reader, size_t cell)
{
    uint64_t value;
    memcpy(&value, reader->in.at + cell * CELL, CELL);
    return reader->log->big_endian ? __builtin_bswap64(value) : value;
}

/* A count in the file; one that cannot be right comes out as too many for need(). */
static size_t peek_count(const rks_darshan_reader *reader, size_t cell)
{
    uint64_t count = peek(reader, cell);
    return (size_t)RKS_MIN(count, (uint64_t)MOST_CELLS + 1);
}

static void *take_bytes(rks_darshan_reader *reader, size_t size)
{
    reader->in.at += size;
    return reader->in.at - size;
}

static uint64_t take_cell(rks_darshan_reader *reader)
{
    uint64_t value = peek(reader, 0);
    take_bytes(reader, CELL);
    return value;
}

/* Puts cells in native order where they lie. */
static void *take_cells(rks_darshan_reader *reader, size_t count)
{
    for (size_t i = 0; reader->log->big_endian && i < count; i++) {
        uint64_t value = peek(reader, i);
        memcpy(reader->in.at + i * CELL, &value, CELL);
    }
    return take_bytes(reader, count * CELL);
}

static void take_identity(rks_darshan_reader *reader)
{
    reader->record.id = take_cell(reader);
    reader->record.rank = (int64_t)take_cell(reader);
}

static void take_host(rks_darshan_reader *reader)
{
    size_t size = reader->layout->host_bytes;
    reader->record.host = memcpy(reader->host, take_bytes(reader, size), size);
}

/* Notes which stored cells go where, and fills the others with -1 once and for all. */
static rks_status plan_upgrade(rks_darshan_reader *reader, rks_error *err)
{
    const rks_darshan_layout *layout = reader->layout;
    if (!rks_array_reserve(&reader->ints, layout->int_count) ||
        !rks_array_reserve(&reader->runs, layout->int_count))
        return rks_fail_memory(err);
    struct run *last = NULL;
    for (size_t i = 0, from = 0; i < layout->int_count; i++) {
        reader->ints.items[i] = -1;
        if (from == reader->dropped.at) from += reader->dropped.count;
        if (layout->ints[i].since > reader->version) continue;
        if (!last || last->to + last->count != i || last->from + last->count != from) {
            last = &reader->runs.items[reader->runs.count++];
            *last = (struct run){from, i};
        }
        last->count++;
        from++;
    }
    return RKS_OK;
}

static rks_status upgrade_counters(rks_darshan_reader *reader, rks_error *err)
{
    const rks_darshan_layout *layout = reader->layout;
    rks_darshan_record *record = &reader->record;
    if (!reader->runs.items) RKS_TRY(plan_upgrade(reader, err));
    int64_t *ints = reader->ints.items;
    for (size_t i = 0; i < reader->runs.count; i++) {
        const struct run *run = &reader->runs.items[i];
        memcpy(ints + run->to, record->ints + run->from, run->count * CELL);
    }
    for (size_t i = 0, from = 0; i < layout->float_count; i++)
        reader->floats[i] =
            layout->floats[i].since <= reader->version ? record->floats[from++] : -1;

    const int64_t *dropped = record->ints + reader->dropped.at;
    if (reader->module == RKS_DARSHAN_PNETCDF_FILE)
        ints[RKS_PNETCDF_FILE_OPENS] = rks_darshan_add(dropped[0], dropped[1]);
    if (reader->module == RKS_DARSHAN_POSIX) {
        ints[RKS_POSIX_RENAMED_FROM] = 0;
        /* Stream I/O was mixed into these counters, and cannot be told apart. */
        reader->omit = reader->dropped.count > 0 && dropped[0] > 0;
    }
    record->ints = ints;
    record->floats = reader->floats;
    return RKS_OK;
}

static rks_status decode_counters(rks_darshan_reader *reader, rks_error *err)
{
    const rks_darshan_layout *layout = reader->layout;
    rks_darshan_record *record = &reader->record;
    bool has_file_id = layout->file_id_since && reader->version >= layout->file_id_since;
    size_t cells = 2U + has_file_id + layout->list_before + reader->int_cells +
                   reader->float_cells + (layout->identity_bytes + layout->host_bytes) / CELL;
    size_t list_after = 0;
    NEED(reader, cells, err);
    record->list_count = layout->list_before;
    if (reader->module == RKS_DARSHAN_MDHIM) {
        bool has_servers = (int64_t)peek(reader, 2 + RKS_MDHIM_SERVERS) > 0;
        record->list_count = has_servers ? peek_count(reader, 2 + RKS_MDHIM_SERVERS) : 0;
        list_after = has_servers ? record->list_count : 1;
        NEED(reader, cells + list_after, err);
    }

    take_identity(reader);
    if (has_file_id) record->file_id = take_cell(reader);
    if (layout->list_before) record->list = take_cells(reader, layout->list_before);
    record->ints = take_cells(reader, reader->int_cells);
    record->floats = take_cells(reader, reader->float_cells);
    if (list_after) record->list = take_cells(reader, list_after);
    if (layout->identity_bytes) {
        memcpy(record->pool, take_bytes(reader, sizeof record->pool), sizeof record->pool);
        memcpy(record->container, take_bytes(reader, sizeof record->pool), sizeof record->pool);
    }
    if (layout->identity_bytes > 2 * sizeof record->pool) {
        record->object_high = take_cell(reader);
        record->object_low = take_cell(reader);
    }
    if (layout->host_bytes) take_host(reader);
    return reader->version < layout->version ? upgrade_counters(reader, err) : RKS_OK;
}

static rks_status decode_autoperf(rks_darshan_reader *reader, rks_error *err)
{
    const rks_darshan_layout *layout = reader->layout;
    reader->record.is_header = reader->decoded == 0;
    if (!reader->record.is_header) return decode_counters(reader, err);
    NEED(reader, 2 + layout->header_ints + layout->header_floats, err);
    take_identity(reader);
    int64_t *ints = take_cells(reader, layout->header_ints);
    if (reader->module == RKS_DARSHAN_APMPI) { /* four bytes of flag, then four of padding */
        uint64_t cell = (uint64_t)ints[RKS_APMPI_SYNC_FLAG];
        ints[RKS_APMPI_SYNC_FLAG] = (uint32_t)(reader->log->big_endian ? cell >> 32 : cell);
    }
    reader->record.ints = ints;
    reader->record.floats = take_cells(reader, layout->header_floats);
    return RKS_OK;
}

static rks_status decode_lustre_1(rks_darshan_reader *reader, rks_error *err)
{
    rks_darshan_record *record = &reader->record;
    NEED(reader, LUSTRE_1_CELLS, err);
    record->list_count = peek_count(reader, LUSTRE_1_CELLS - 1);
    NEED(reader, LUSTRE_1_CELLS + record->list_count, err);
    take_identity(reader);
    const int64_t *counters = take_cells(reader, LUSTRE_1_CELLS - 2);
    reader->component = (rks_darshan_component){.stripe_size = counters[3],
                                                .stripe_count = counters[4],
                                                .pattern = -1,
                                                .flags = -1,
                                                .extent_end = -1,
                                                .mirror_id = -1};
    record->components = &reader->component;
    record->component_count = 1;
    record->list = take_cells(reader, record->list_count);
    return RKS_OK;
}

static rks_status decode_lustre(rks_darshan_reader *reader, rks_error *err)
{
    if (reader->version == 1) return decode_lustre_1(reader, err);
    rks_darshan_record *record = &reader->record;
    NEED(reader, 4, err);
    size_t components = peek_count(reader, 2);
    size_t osts = peek_count(reader, 3);
    NEED(reader, 4 + components * (sizeof *record->components / CELL) + osts, err);
    take_identity(reader);
    take_cells(reader, 2);

    record->components = take_bytes(reader, 0);
    record->component_count = record->list_count = 0;
    for (size_t i = 0; i < components; i++) {
        const rks_darshan_component *component = take_cells(reader, COMPONENT_COUNTERS);
        take_bytes(reader, sizeof component->pool);
        if (record->component_count < i || component->stripe_size == -1) continue; /* unused */
        if ((uint64_t)component->stripe_count > osts - record->list_count)
            return end_early(reader, "a layout has more stripes than OSTs");
        record->component_count++;
        record->list_count += (size_t)component->stripe_count;
    }
    record->list = take_cells(reader, osts);
    return RKS_OK;
}

static rks_status pad_heatmap(rks_darshan_reader *reader, rks_error *err)
{
    rks_darshan_record *record = &reader->record;
    size_t stored = record->bin_count++;
    if (!rks_array_reserve(&reader->ints, 2 * record->bin_count)) return rks_fail_memory(err);
    int64_t *writes = reader->ints.items;
    int64_t *reads = writes + record->bin_count;
    record->write_bins = memcpy(writes, record->write_bins, stored * CELL);
    record->read_bins = memcpy(reads, record->read_bins, stored * CELL);
    writes[stored] = reads[stored] = 0;
    return RKS_OK;
}

static rks_status decode_heatmap(rks_darshan_reader *reader, rks_error *err)
{
    rks_darshan_record *record = &reader->record;
    NEED(reader, HEATMAP_CELLS, err);
    size_t bins = record->bin_count = peek_count(reader, 3);
    NEED(reader, HEATMAP_CELLS + 2 * bins, err);
    take_identity(reader);
    record->bin_seconds = rks_double_of_bits(take_cell(reader));
    take_cells(reader, HEATMAP_CELLS - 3);
    record->write_bins = take_cells(reader, bins);
    record->read_bins = take_cells(reader, bins);

    /* Some runtimes let ranks disagree on the number of bins by one. */
    if (reader->decoded == 0) {
        reader->first_bin_seconds = record->bin_seconds;
        reader->first_bin_count = bins;
    }
    if (record->bin_seconds != reader->first_bin_seconds) return RKS_OK;
    if (bins == reader->first_bin_count + 1) record->bin_count--;
    return bins + 1 == reader->first_bin_count ? pad_heatmap(reader, err) : RKS_OK;
}

static rks_status decode_dxt(rks_darshan_reader *reader, rks_error *err)
{
    rks_darshan_record *record = &reader->record;
    NEED(reader, 5 + reader->layout->host_bytes / CELL, err);
    take_identity(reader);
    take_cell(reader);
    take_host(reader);
    reader->writes_left = record->write_count = take_cell(reader);
    reader->reads_left = record->read_count = take_cell(reader);
    return (record->write_count | record->read_count) >> 40 ? end_early(reader, impossible)
                                                            : RKS_OK;
}

/* Takes the next batch of segments as they are stored; `*count` is 0 if there is none. */
static rks_status take_segments(rks_darshan_reader *reader, size_t cells, const uint8_t **stored,
                                size_t *count, rks_error *err)
{
    uint64_t *left = reader->writes_left ? &reader->writes_left : &reader->reads_left;
    *count = 0;
    if (*left == 0) return RKS_OK;
    NEED(reader, cells, err);
    size_t ready = RKS_MIN(rks_inflow_ready(&reader->in) / (cells * CELL), (size_t)SEGMENT_BATCH);
    *count = (size_t)RKS_MIN(*left, ready);
    *left -= *count;
    *stored = take_cells(reader, *count * cells);
    return RKS_OK;
}

static size_t segment_cells(const rks_darshan_reader *reader)
{
    return reader->version == reader->layout->version ? 5 : 4;
}

rks_status rks_darshan_next_segments(rks_darshan_reader *reader,
                                     const rks_darshan_segment **segments, size_t *count,
                                     rks_error *err)
{
    const uint8_t *stored = NULL;
    *segments = NULL;
    *count = 0;
    if (reader->ended) return RKS_OK;
    RKS_TRY(take_segments(reader, segment_cells(reader), &stored, count, err));
    if (*count == 0 || segment_cells(reader) * CELL == sizeof **segments) {
        *segments = (const void *)stored;
        return RKS_OK;
    }

    if (!reader->segments && !(reader->segments = malloc(SEGMENT_BATCH * sizeof **segments)))
        return rks_fail_memory(err);
    bool has_offsets = reader->module != RKS_DARSHAN_DXT_MPIIO || reader->version > 1;
    size_t size = offsetof(rks_darshan_segment, thread);
    for (size_t i = 0, n = *count; i < n; i++) {
        rks_darshan_segment *segment = memcpy(&reader->segments[i], stored + i * size, size);
        segment->thread = 0;
        if (!has_offsets) segment->offset = -1;
    }
    *segments = reader->segments;
    return RKS_OK;
}

static rks_status decode_next(rks_darshan_reader *reader, rks_error *err)
{
    static rks_status (*const decoders[])(rks_darshan_reader *, rks_error *) = {
        [RKS_SHAPE_COUNTERS] = decode_counters, [RKS_SHAPE_LUSTRE] = decode_lustre,
        [RKS_SHAPE_DXT] = decode_dxt,           [RKS_SHAPE_HEATMAP] = decode_heatmap,
        [RKS_SHAPE_AUTOPERF] = decode_autoperf,
    };
    while (reader->writes_left || reader->reads_left) {
        const uint8_t *skipped = NULL;
        size_t count = 0;
        RKS_TRY(take_segments(reader, segment_cells(reader), &skipped, &count, err));
        if (reader->ended) return RKS_OK;
    }
    RKS_TRY(rks_inflow_need(&reader->in, 1, err));
    reader->ended = rks_inflow_ready(&reader->in) == 0 && !reader->in.damage;
    if (reader->ended) return RKS_OK;
    RKS_TRY(decoders[reader->layout->shape](reader, err));
    reader->decoded++;
    return RKS_OK;
}

rks_status rks_darshan_next(rks_darshan_reader *reader, const rks_darshan_record **record,
                            rks_error *err)
{
    *record = NULL;
    while (!reader->ended && !*record) {
        RKS_TRY(decode_next(reader, err));
        if (!reader->ended && !reader->omit) *record = &reader->record;
    }
    return RKS_OK;
}

rks_status rks_darshan_each(rks_darshan *log, rks_darshan_module module,
                            rks_darshan_visit_fn *visit, void *user, rks_error *err)
{
    if (!rks_darshan_region_of(log, module)->readable) return RKS_OK;
    rks_darshan_reader *reader = NULL;
    const rks_darshan_record *record = NULL;
    rks_status st = rks_darshan_reader_open(log, module, &reader, err);
    while (st == RKS_OK && (st = rks_darshan_next(reader, &record, err)) == RKS_OK && record)
        st = visit(user, record, reader, err);
    rks_darshan_reader_close(reader);
    return st;
}
