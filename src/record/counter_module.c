/* Adds up the processes of each rank into the records of POSIX, MPI-IO, STDIO, H5F and H5D. */
#include "record/job.h"

#include "formats/darshan/fold.h"
#include <string.h>

enum { TOP = 4, MOST_TALLIED = 8 * RKS_MAPPED_TALLY_LIMIT };

typedef struct tallies {
    size_t count;
    struct rks_mapped_tallied places[MOST_TALLIED];
} tallies;

typedef struct shapes {
    size_t count;
    rks_mapped_shape places[MOST_TALLIED];
} shapes;

/* One rank's use of one file. Times count from the job's start. */
typedef struct totals {
    rks_mapped_file file;
    rks_mapped_flow flows[RKS_WAYS];
    uint64_t rare[RKS_RARE_COUNT];
    uint64_t renamed_from;
    rks_mapped_dataset dataset;
    tallies sizes;
    tallies strides;
    shapes shapes;
} totals;

typedef struct cells {
    uint64_t ints[RKS_H5D_INT_COUNT]; /* the longest */
    double floats[RKS_POSIX_FLOAT_COUNT];
} cells;

static void add_span(rks_mapped_span *sum, const rks_counters *process, rks_mapped_span span)
{
    uint64_t first = rks_counters_time(process, span.first_start);
    if (first && (!sum->first_start || first < sum->first_start)) sum->first_start = first;
    sum->last_end = RKS_MAX(sum->last_end, rks_counters_time(process, span.last_end));
}

static void add_timer(rks_mapped_timer *sum, const rks_counters *process, rks_mapped_timer timer)
{
    sum->total += timer.total;
    sum->until = RKS_MAX(sum->until, rks_counters_time(process, timer.until));
}

static void add_tally(tallies *sum, const rks_counters *process, rks_ref ref)
{
    for (const rks_mapped_tally *block; (block = RKS_BLOCK(process, rks_mapped_tally, ref));
         ref = block->next) {
        for (int i = 0; i < RKS_MAPPED_TALLY_BLOCK; i++) {
            struct rks_mapped_tallied tallied = block->places[i];
            if (!tallied.count || !tallied.value) continue;
            size_t at = 0;
            while (at < sum->count && sum->places[at].value != tallied.value)
                at++;
            if (at < sum->count)
                sum->places[at].count += tallied.count;
            else if (at < MOST_TALLIED)
                sum->places[sum->count++] = tallied;
        }
    }
}

static void add_flow(rks_mapped_flow *sum, const rks_counters *process, const rks_mapped_flow *flow)
{
    sum->calls += flow->calls;
    sum->bytes += flow->bytes;
    sum->max_byte = RKS_MAX(sum->max_byte, flow->max_byte);
    sum->sequential += flow->sequential;
    sum->consecutive += flow->consecutive;
    sum->memory_unaligned += flow->memory_unaligned;
    sum->file_unaligned += flow->file_unaligned;
    add_span(&sum->span, process, flow->span);
    add_timer(&sum->timer, process, flow->timer);
    if (flow->longest >= sum->longest) {
        sum->longest = flow->longest;
        sum->longest_size = flow->longest_size;
    }
    for (int bin = 0; bin < RKS_MAPPED_SIZE_BINS; bin++)
        sum->size_bins[bin] += flow->size_bins[bin];
}

static void add_dataset(totals *sum, const rks_counters *process, const rks_mapped_dataset *dataset)
{
    sum->dataset.facts = dataset->facts;
    sum->dataset.collective |= dataset->collective;
    shapes *all = &sum->shapes;
    const rks_mapped_shape *shape = RKS_BLOCK(process, rks_mapped_shape, dataset->newest_shape);
    for (; shape; shape = RKS_BLOCK(process, rks_mapped_shape, shape->older)) {
        size_t at = 0;
        while (at < all->count &&
               memcmp(&all->places[at].access, &shape->access, sizeof shape->access) != 0)
            at++;
        if (at == MOST_TALLIED || !shape->access.size) continue;
        if (at == all->count) all->places[all->count++] = (rks_mapped_shape){shape->access};
        all->places[at].count += shape->count;
        all->places[at].last_end = RKS_MAX(all->places[at].last_end, shape->last_end);
    }
}

static void add_use(totals *sum, const rks_counters *process, const rks_mapped_file *file)
{
    sum->file.opens += file->opens;
    sum->file.stats += file->stats;
    sum->file.switches += file->switches;
    if (file->mode) sum->file.mode = file->mode;
    if (file->alignment) sum->file.alignment = file->alignment;
    add_span(&sum->file.opening, process, file->opening);
    add_span(&sum->file.closing, process, file->closing);
    add_timer(&sum->file.meta, process, file->meta);
    add_tally(&sum->sizes, process, file->sizes);
    add_tally(&sum->strides, process, file->strides);
    for (int way = 0; way < RKS_WAYS; way++) {
        const rks_mapped_flow *flow = RKS_BLOCK(process, rks_mapped_flow, file->flows[way]);
        if (flow) add_flow(&sum->flows[way], process, flow);
    }
    const rks_mapped_dataset *dataset = RKS_BLOCK(process, rks_mapped_dataset, file->extra);
    if (dataset && file->layer == RKS_LAYER_H5D) add_dataset(sum, process, dataset);
    const rks_mapped_rare *rare = RKS_BLOCK(process, rks_mapped_rare, file->rare);
    if (!rare) return;
    for (int kind = 0; kind < RKS_RARE_COUNT; kind++)
        sum->rare[kind] += rare->counts[kind];
    const rks_mapped_file *source = rks_counters_file(process, rare->renamed_from);
    if (source && !sum->renamed_from)
        sum->renamed_from = rks_darshan_id_of((const char *)(source + 1));
}

/* Four values, then their counts. */
static void put_top(uint64_t *out, tallies *all)
{
    for (int place = 0; place < TOP && all->count > 0; place++) {
        struct rks_mapped_tallied *best = all->places;
        for (struct rks_mapped_tallied *other = best + 1; other < all->places + all->count; other++)
            if (other->count > best->count ||
                (other->count == best->count && other->value > best->value))
                best = other;
        out[place] = best->value;
        out[TOP + place] = best->count;
        *best = all->places[--all->count];
    }
}

static double seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

/* Processes of one rank may overlap, but cannot be busy for longer than the file was in use. */
static double busy_seconds(rks_mapped_timer timer)
{
    return seconds(RKS_MIN(timer.total, timer.until));
}

#define PUT_COMMON(M)                                                                              \
    do {                                                                                           \
        const rks_mapped_flow *reads = &sum->flows[RKS_WAY_READ];                                  \
        const rks_mapped_flow *writes = &sum->flows[RKS_WAY_WRITE];                                \
        out->ints[RKS_##M##_BYTES_READ] = reads->bytes;                                            \
        out->ints[RKS_##M##_BYTES_WRITTEN] = writes->bytes;                                        \
        out->floats[RKS_##M##_F_OPEN_START_TIMESTAMP] = seconds(sum->file.opening.first_start);    \
        out->floats[RKS_##M##_F_OPEN_END_TIMESTAMP] = seconds(sum->file.opening.last_end);         \
        out->floats[RKS_##M##_F_CLOSE_START_TIMESTAMP] = seconds(sum->file.closing.first_start);   \
        out->floats[RKS_##M##_F_CLOSE_END_TIMESTAMP] = seconds(sum->file.closing.last_end);        \
        out->floats[RKS_##M##_F_READ_START_TIMESTAMP] = seconds(reads->span.first_start);          \
        out->floats[RKS_##M##_F_READ_END_TIMESTAMP] = seconds(reads->span.last_end);               \
        out->floats[RKS_##M##_F_WRITE_START_TIMESTAMP] = seconds(writes->span.first_start);        \
        out->floats[RKS_##M##_F_WRITE_END_TIMESTAMP] = seconds(writes->span.last_end);             \
        out->floats[RKS_##M##_F_READ_TIME] = busy_seconds(reads->timer);                           \
        out->floats[RKS_##M##_F_WRITE_TIME] = busy_seconds(writes->timer);                         \
        out->floats[RKS_##M##_F_META_TIME] = busy_seconds(sum->file.meta);                         \
    } while (0)

/* Darshan keeps each counter of writes right after that of reads, so `way` is an offset. */
static void put_sizes(cells *out, totals *sum, rks_darshan_module module)
{
    const rks_darshan_roles *roles = rks_darshan_layouts[module].roles;
    for (int way = 0; way < RKS_WAYS; way++) {
        const rks_mapped_flow *flow = &sum->flows[way];
        memcpy(&out->ints[roles->size_bins + way * RKS_MAPPED_SIZE_BINS], flow->size_bins,
               sizeof flow->size_bins);
        out->ints[roles->max_time_size + way] = flow->longest_size;
        out->floats[roles->max_time + way] = seconds(flow->longest);
    }
    put_top(&out->ints[roles->top_accesses], &sum->sizes);
}

static void put_posix(cells *out, totals *sum)
{
    uint64_t *ints = out->ints;
    PUT_COMMON(POSIX);
    put_sizes(out, sum, RKS_DARSHAN_POSIX);
    put_top(&ints[RKS_POSIX_STRIDE1_STRIDE], &sum->strides);
    ints[RKS_POSIX_OPENS] = sum->file.opens;
    ints[RKS_POSIX_FILENOS] = sum->rare[RKS_RARE_ALIASES];
    ints[RKS_POSIX_DUPS] = sum->rare[RKS_RARE_DUPS];
    ints[RKS_POSIX_SEEKS] = sum->rare[RKS_RARE_SEEKS];
    ints[RKS_POSIX_STATS] = sum->file.stats;
    ints[RKS_POSIX_MMAPS] = sum->rare[RKS_RARE_MAPS];
    ints[RKS_POSIX_FSYNCS] = sum->rare[RKS_RARE_SYNCS];
    ints[RKS_POSIX_FDSYNCS] = sum->rare[RKS_RARE_DATA_SYNCS];
    ints[RKS_POSIX_RENAME_SOURCES] = sum->rare[RKS_RARE_RENAME_SOURCES];
    ints[RKS_POSIX_RENAME_TARGETS] = sum->rare[RKS_RARE_RENAME_TARGETS];
    ints[RKS_POSIX_RENAMED_FROM] = sum->renamed_from;
    ints[RKS_POSIX_MODE] = sum->file.mode;
    ints[RKS_POSIX_RW_SWITCHES] = sum->file.switches;
    ints[RKS_POSIX_MEM_ALIGNMENT] = RKS_MAPPED_MEMORY_ALIGNMENT;
    ints[RKS_POSIX_FILE_ALIGNMENT] = sum->file.alignment ? sum->file.alignment : UINT64_MAX;
    for (int way = 0; way < RKS_WAYS; way++) {
        const rks_mapped_flow *flow = &sum->flows[way];
        ints[RKS_POSIX_READS + way] = flow->calls;
        ints[RKS_POSIX_MAX_BYTE_READ + way] = (uint64_t)flow->max_byte;
        ints[RKS_POSIX_CONSEC_READS + way] = flow->consecutive;
        ints[RKS_POSIX_SEQ_READS + way] = flow->sequential;
        ints[RKS_POSIX_MEM_NOT_ALIGNED] += flow->memory_unaligned;
        ints[RKS_POSIX_FILE_NOT_ALIGNED] += flow->file_unaligned;
    }
}

static void put_mpiio(cells *out, totals *sum)
{
    uint64_t *ints = out->ints;
    PUT_COMMON(MPIIO);
    put_sizes(out, sum, RKS_DARSHAN_MPIIO);
    ints[RKS_MPIIO_COLL_OPENS] = sum->rare[RKS_RARE_COLLECTIVE_OPENS];
    ints[RKS_MPIIO_INDEP_OPENS] = sum->file.opens - ints[RKS_MPIIO_COLL_OPENS];
    ints[RKS_MPIIO_SYNCS] = sum->rare[RKS_RARE_SYNCS];
    ints[RKS_MPIIO_HINTS] = sum->rare[RKS_RARE_HINTS];
    ints[RKS_MPIIO_VIEWS] = sum->rare[RKS_RARE_VIEWS];
    ints[RKS_MPIIO_MODE] = sum->file.mode;
    ints[RKS_MPIIO_RW_SWITCHES] = sum->file.switches;
    for (int way = 0; way < RKS_WAYS; way++) {
        uint64_t collective = ints[RKS_MPIIO_COLL_READS + way] =
            sum->rare[RKS_RARE_COLLECTIVE + way];
        uint64_t split = ints[RKS_MPIIO_SPLIT_READS + way] = sum->rare[RKS_RARE_SPLIT + way];
        uint64_t nonblocking = ints[RKS_MPIIO_NB_READS + way] =
            sum->rare[RKS_RARE_NONBLOCKING + way];
        ints[RKS_MPIIO_INDEP_READS + way] =
            sum->flows[way].calls - collective - split - nonblocking;
    }
}

static void put_stdio(cells *out, totals *sum)
{
    uint64_t *ints = out->ints;
    PUT_COMMON(STDIO);
    ints[RKS_STDIO_OPENS] = sum->file.opens;
    ints[RKS_STDIO_FDOPENS] = sum->rare[RKS_RARE_ALIASES];
    ints[RKS_STDIO_SEEKS] = sum->rare[RKS_RARE_SEEKS];
    ints[RKS_STDIO_FLUSHES] = sum->rare[RKS_RARE_SYNCS];
    for (int way = 0; way < RKS_WAYS; way++) {
        ints[RKS_STDIO_READS + way] = sum->flows[way].calls;
        ints[RKS_STDIO_MAX_BYTE_READ + way] = (uint64_t)sum->flows[way].max_byte;
    }
}

static void put_hdf5_file(cells *out, totals *sum)
{
    out->ints[RKS_H5F_OPENS] = sum->file.opens;
    out->ints[RKS_H5F_FLUSHES] = sum->rare[RKS_RARE_SYNCS];
    out->ints[RKS_H5F_USE_MPIIO] = sum->file.mode;
    out->floats[RKS_H5F_F_OPEN_START_TIMESTAMP] = seconds(sum->file.opening.first_start);
    out->floats[RKS_H5F_F_OPEN_END_TIMESTAMP] = seconds(sum->file.opening.last_end);
    out->floats[RKS_H5F_F_CLOSE_START_TIMESTAMP] = seconds(sum->file.closing.first_start);
    out->floats[RKS_H5F_F_CLOSE_END_TIMESTAMP] = seconds(sum->file.closing.last_end);
    out->floats[RKS_H5F_F_META_TIME] = busy_seconds(sum->file.meta);
}

/* In Darshan's order: the most frequent, then the largest, then the latest. */
static bool comes_before(const rks_mapped_shape *a, const rks_mapped_shape *b)
{
    if (a->count != b->count) return a->count > b->count;
    if (a->access.size != b->access.size) return a->access.size > b->access.size;
    return a->last_end > b->last_end;
}

static void put_top_shapes(uint64_t *ints, shapes *all)
{
    const size_t width = sizeof(rks_mapped_access) / sizeof *ints;
    for (size_t place = 0; place < TOP && all->count > 0; place++) {
        rks_mapped_shape *best = all->places;
        for (rks_mapped_shape *other = best + 1; other < all->places + all->count; other++)
            if (comes_before(other, best)) best = other;
        memcpy(&ints[RKS_H5D_ACCESS1_ACCESS + place * width], &best->access, sizeof best->access);
        ints[RKS_H5D_ACCESS1_COUNT + place] = best->count;
        *best = all->places[--all->count];
    }
}

static void put_dataset(cells *out, totals *sum)
{
    uint64_t *ints = out->ints;
    const rks_mapped_dataset_facts *facts = &sum->dataset.facts;
    PUT_COMMON(H5D);
    put_sizes(out, sum, RKS_DARSHAN_H5D);
    put_top_shapes(ints, &sum->shapes);
    ints[RKS_H5D_OPENS] = sum->file.opens;
    ints[RKS_H5D_READS] = sum->flows[RKS_WAY_READ].calls;
    ints[RKS_H5D_WRITES] = sum->flows[RKS_WAY_WRITE].calls;
    ints[RKS_H5D_FLUSHES] = sum->rare[RKS_RARE_SYNCS];
    ints[RKS_H5D_RW_SWITCHES] = sum->file.switches;
    ints[RKS_H5D_REGULAR_HYPERSLAB_SELECTS] = sum->rare[RKS_RARE_REGULAR_SELECTIONS];
    ints[RKS_H5D_IRREGULAR_HYPERSLAB_SELECTS] = sum->rare[RKS_RARE_IRREGULAR_SELECTIONS];
    ints[RKS_H5D_POINT_SELECTS] = sum->rare[RKS_RARE_POINT_SELECTIONS];
    ints[RKS_H5D_DATASPACE_NDIMS] = (uint64_t)facts->dimensions;
    ints[RKS_H5D_DATASPACE_NPOINTS] = (uint64_t)facts->points;
    ints[RKS_H5D_DATATYPE_SIZE] = (uint64_t)facts->type_size;
    memcpy(&ints[RKS_H5D_CHUNK_SIZE_D1], facts->chunk, sizeof facts->chunk);
    ints[RKS_H5D_USE_MPIIO_COLLECTIVE] = sum->dataset.collective;
    ints[RKS_H5D_USE_DEPRECATED] = facts->deprecated_call;
}

static uint64_t id_of_prefix(const char *name, size_t length)
{
    char prefix[RKS_MAPPED_NAME_LIMIT];
    (void)snprintf(prefix, sizeof prefix, "%.*s", (int)RKS_MIN(length, sizeof prefix), name);
    return rks_darshan_id_of(prefix);
}

/* The record of the rank whose uses start at `use`. Its counters are in `out`. */
static rks_darshan_record rank_record(const rks_recorded_job *job, const rks_recorded_file *file,
                                      rks_layer layer, uint32_t use, cells *out)
{
    static void (*const put[RKS_LAYERS])(cells *, totals *) = {put_posix, put_mpiio, put_stdio,
                                                               put_hdf5_file, put_dataset};
    int32_t rank = rks_rank_of(rks_process_of(job, use));
    totals sum;
    memset(&sum, 0, offsetof(totals, sizes));
    sum.sizes.count = sum.strides.count = sum.shapes.count = 0;
    for (uint32_t end = rks_next_rank(job, use); use != end; use = job->uses.items[use].next)
        add_use(&sum, rks_process_of(job, use), job->uses.items[use].file);
    if (file->name[0] == '<') sum.file.opens = 1; /* a standard stream is open from the start */
    memset(out, 0, sizeof *out);
    put[layer](out, &sum);
    uint64_t file_id =
        layer == RKS_LAYER_H5D ? id_of_prefix(file->name, sum.dataset.facts.file_name_length) : 0;
    return (rks_darshan_record){file->id, rank, (const int64_t *)out->ints, out->floats, file_id};
}

static bool is_shared(const rks_recorded_job *job, uint32_t use)
{
    int32_t ranks = 0;
    for (; use != RKS_NONE; use = rks_next_rank(job, use))
        ranks++;
    return ranks == job->ranks && ranks > 1 && !job->session->keeps_ranks_apart;
}

rks_status rks_record_counter_module(const rks_recorded_job *job, rks_layer layer,
                                     rks_darshan_module module, rks_darshan_writer *writer,
                                     rks_error *err)
{
    cells out;
    rks_darshan_fold fold;
    for (size_t i = 0; i < job->files.count; i++) {
        const rks_recorded_file *file = &job->files.items[i];
        if (layer == RKS_LAYER_POSIX && rks_is_minor_folder(job, file)) continue;
        bool shared = is_shared(job, file->first_use[layer]);
        if (shared) rks_darshan_fold_begin(&fold, module, RKS_FOLD_SHARED);
        for (uint32_t use = file->first_use[layer]; use != RKS_NONE;
             use = rks_next_rank(job, use)) {
            rks_darshan_record record = rank_record(job, file, layer, use, &out);
            if (shared)
                rks_darshan_fold_add(&fold, &record);
            else
                RKS_TRY(rks_darshan_write(writer, &record, err));
        }
        if (!shared) continue;
        rks_darshan_record record = rks_darshan_fold_result(&fold);
        RKS_TRY(rks_darshan_write(writer, &record, err));
    }
    return RKS_OK;
}
