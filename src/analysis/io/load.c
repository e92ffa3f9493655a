/* Reads logs into a job. */
#include "analysis/io/job.h"

#include "analysis/io/clock.h"
#include "analysis/io/pattern.h"
#include "analysis/io/record.h"
#include "analysis/io/recorded.h"
#include "analysis/io/steps.h"
#include "base/text.h"
#include "formats/darshan/autoperf.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A trace up to this stored size takes a few milliseconds to read. */
enum { SMALL_TRACE = 256 << 10 };
/* In the file index: left out by a filter. */
static const uint32_t FILTERED = RKS_NONE - 1;

typedef struct loader {
    rks_io_job *job;
    const rks_io_choices *choices;
    rks_darshan_accumulator *accumulators[RKS_DARSHAN_MODULE_COUNT];
    rks_darshan *log;
    rks_io_log *part;
    rks_darshan_module module;
    size_t name_bytes;
} loader;

/* Each item comes with its entries in the indices, the diagnosis and the report's tables. */
static rks_status check_room(const loader *in, rks_error *err)
{
    const rks_io_job *job = in->job;
    uint64_t needed = job->files.count * (sizeof(rks_io_file) + 240) + in->name_bytes +
                      in->log->name_memory + job->uses.count * (sizeof(rks_io_use) + 16) +
                      job->shares.count * (sizeof(rks_io_share) + 112) +
                      job->ranks.count * (sizeof(rks_io_rank) + 96);
    if (in->choices->memory == 0 || needed <= in->choices->memory) return RKS_OK;
    return rks_fail(err, RKS_ERR_LIMIT,
                    "%s: the first %s records already fill what --memory allows; raise it, or "
                    "leave files out with --exclude-names",
                    in->part->path, rks_count((double)job->shares.count).text);
}

static rks_status add_file(loader *in, uint64_t id, const char *name, uint32_t *index,
                           rks_error *err)
{
    rks_io_job *job = in->job;
    *index = FILTERED;
    if (rks_io_keeps_name(in->choices, name)) {
        rks_io_file file = {0};
        memset(file.uses, 0xFF, sizeof file.uses);
        *index = (uint32_t)job->files.count;
        in->name_bytes += strlen(name);
        if (!rks_io_name_file(job, in->log, name, in->choices->hide_paths, &file) ||
            !rks_array_push(&job->files, file))
            return rks_fail_memory(err);
    }
    return rks_map_put(&job->file_index, id, *index) ? RKS_OK : rks_fail_memory(err);
}

/* A dataset or variable counts towards its file, and is named FILE:PATH. */
static rks_status find_file(loader *in, const rks_darshan_record *record, uint32_t *index,
                            rks_error *err)
{
    uint64_t id = record->file_id ? record->file_id : record->id;
    bool is_part = rks_darshan_layouts[in->module].file_id_since != 0;
    *index = rks_map_get(&in->job->file_index, id);
    if (*index != RKS_NONE) return RKS_OK;
    const char *name = rks_darshan_name_of(in->log, id);
    if (!name) name = rks_darshan_name_of(in->log, record->id);
    char unnamed[40];
    if (!name) snprintf(unnamed, sizeof unnamed, "<record %" PRIu64 ">", id);
    const char *colon = name && is_part ? strrchr(name, ':') : NULL;
    if (!colon || (record->file_id && rks_darshan_name_of(in->log, id)))
        return add_file(in, id, name ? name : unnamed, index, err);

    char *path = strndup(name, (size_t)(colon - name));
    if (!path) return rks_fail_memory(err);
    if (!record->file_id) id = rks_darshan_id_of(path);
    *index = rks_map_get(&in->job->file_index, id);
    rks_status status = *index == RKS_NONE ? add_file(in, id, path, index, err) : RKS_OK;
    free(path);
    return status;
}

static int64_t rank_in_job(const loader *in, int64_t rank)
{
    return rks_darshan_add(in->part->first_rank, RKS_MAX(rank, 0));
}

static bool count_accesses(rks_io_module *module, const rks_darshan_roles *roles,
                           const rks_darshan_record *record)
{
    for (int i = 0; roles && roles->top_accesses >= 0 && i < 4; i++) {
        int64_t size = record->ints[roles->top_accesses + i * roles->top_width];
        int64_t count = record->ints[roles->top_accesses + 4 * roles->top_width + i];
        if (count <= 0) continue;
        uint32_t index = rks_map_get(&module->access_index, (uint64_t)size);
        if (index == RKS_NONE) {
            index = (uint32_t)module->accesses.count;
            if (!rks_array_push(&module->accesses, (rks_io_access){size, 0}) ||
                !rks_map_put(&module->access_index, (uint64_t)size, index))
                return false;
        }
        module->accesses.items[index].count += (double)count;
    }
    return true;
}

static rks_status count_in_module(loader *in, const rks_darshan_record *record, rks_error *err)
{
    const rks_darshan_layout *layout = &rks_darshan_layouts[in->module];
    rks_io_module *module = &in->job->modules[in->module];
    rks_darshan_accumulator **accumulator = &in->accumulators[in->module];
    if (module->records++ == 0) {
        module->ints = rks_arena_alloc(&in->job->arena, layout->int_count, sizeof(int64_t));
        module->floats = rks_arena_alloc(&in->job->arena, layout->float_count, sizeof(double));
        if (!module->ints || !module->floats) return rks_fail_memory(err);
        if (layout->accumulates)
            RKS_TRY(rks_darshan_accumulator_open(in->module, in->part->ranks, accumulator, err));
    }
    for (size_t i = 0; i < layout->int_count; i++)
        module->ints[i] = rks_darshan_add(module->ints[i], record->ints[i]);
    for (size_t i = 0; i < layout->float_count; i++)
        module->floats[i] += record->floats[i];
    if (!count_accesses(module, layout->roles, record)) return rks_fail_memory(err);
    if (!*accumulator) return RKS_OK;
    rks_darshan_record renumbered = *record;
    if (record->rank >= 0 || (in->part->ranks == 1 && in->job->log_count > 1))
        renumbered.rank = rank_in_job(in, record->rank);
    return rks_darshan_accumulate(*accumulator, &renumbered, err);
}

static void join_use(rks_io_use *use, const rks_io_use *more)
{
    rks_io_sums_add(&use->sums, &more->sums);
    use->ranks += more->ranks;
    use->movers += more->movers;
    for (int side = 0; side < 2; side++)
        use->extent[side] = fmax(use->extent[side], more->extent[side]);
    use->alignment = fmax(use->alignment, more->alignment);
    use->begin = fmin(use->begin, more->begin);
    use->end = fmax(use->end, more->end);
    if (more->slowest_seconds > use->slowest_seconds) {
        use->slowest_seconds = more->slowest_seconds;
        use->slowest_rank = more->slowest_rank;
        memcpy(use->slowest_parts, more->slowest_parts, sizeof use->slowest_parts);
    }
    if (more->fastest_seconds < use->fastest_seconds) {
        use->fastest_seconds = more->fastest_seconds;
        use->fastest_rank = more->fastest_rank;
    }
    if (more->busiest_bytes > use->busiest_bytes) {
        use->busiest_bytes = more->busiest_bytes;
        use->busiest_rank = more->busiest_rank;
    }
}

/* Keeps the dataset of each file that took longest. False if memory is short. */
static bool note_dataset(const loader *in, const rks_darshan_record *record, double seconds,
                         rks_io_file *file)
{
    if (file->dataset && file->dataset->seconds >= seconds) return true;
    if (!file->dataset) file->dataset = rks_arena_alloc(&in->job->arena, 1, sizeof *file->dataset);
    if (!file->dataset) return false;
    const char *name = rks_darshan_name_of(in->log, record->id);
    const char *colon = name && !in->choices->hide_paths ? strrchr(name, ':') : NULL;
    *file->dataset = rks_io_read_dataset(record);
    file->dataset->seconds = seconds;
    file->dataset->name =
        colon ? rks_arena_text(&in->job->arena, colon + 1, strlen(colon + 1)) : "";
    return file->dataset->name;
}

static rks_io_window delayed(rks_io_window window, const rks_io_log *part)
{
    /* Old logs round the run time, so it bounds only what has no timestamp. */
    if (isinf(window.end) && part->run_time > 0) window.end = part->run_time;
    return (rks_io_window){window.begin + part->delay, window.end + part->delay};
}

static rks_status take_counters(void *user, const rks_darshan_record *record,
                                rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    loader *in = user;
    rks_io_job *job = in->job;
    uint32_t file;
    RKS_TRY(find_file(in, record, &file, err));
    if (file == FILTERED) return RKS_OK;
    RKS_TRY(count_in_module(in, record, err));

    bool shared = record->rank < 0 && in->part->ranks > 1;
    rks_io_use use;
    rks_io_share share;
    rks_io_layer layer = rks_io_layer_of(in->module);
    if (rks_io_read_record(&in->choices->thresholds, in->module, record,
                           shared ? (double)in->part->ranks : 1, &use, &share)) {
        job->negative_times++;
        job->negative_layer = layer;
    }
    in->part->layer_bytes[layer] += rks_io_both(use.sums.bytes);
    use.file = file;
    use.layer = layer;
    use.slowest_rank = use.busiest_rank = share.number = rank_in_job(in, share.number);
    use.fastest_rank = rank_in_job(in, use.fastest_rank);
    share.data_window = delayed(share.data_window, in->part);
    share.meta_window = delayed(share.meta_window, in->part);
    if (layer == RKS_IO_POSIX && record->ints[RKS_POSIX_MMAPS] > 0) job->unseen.mapped_files++;
    if (in->module == RKS_DARSHAN_H5D &&
        !note_dataset(in, record, use.slowest_seconds, &job->files.items[file]))
        return rks_fail_memory(err);
    if (use.end > 0) {
        share.begin = use.begin += in->part->delay;
        share.end = use.end += in->part->delay;
    }
    uint32_t *known = &job->files.items[file].uses[layer];
    if (*known != RKS_NONE)
        join_use(&job->uses.items[*known], &use);
    else if (rks_array_push(&job->uses, use))
        *known = (uint32_t)job->uses.count - 1;
    share.use = *known;
    share.rank = shared ? RKS_NONE : rks_io_find_rank(job, share.number, in->part->step);
    if (share.use == RKS_NONE || (!shared && share.rank == RKS_NONE) ||
        !rks_array_push(&job->shares, share))
        return rks_fail_memory(err);
    return check_room(in, err);
}

static rks_status take_layout(void *user, const rks_darshan_record *record,
                              rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    rks_io_job *job = ((loader *)user)->job;
    uint32_t index = rks_map_get(&job->file_index, record->id);
    if (index >= job->files.count) return RKS_OK;
    rks_io_file *file = &job->files.items[index];
    double size = rks_io_file_size(job, index);
    size_t listed = 0;
    for (size_t i = 0; i < record->component_count; i++) {
        const rks_darshan_component *part = &record->components[i];
        if (part->stripe_count <= 0) continue;
        size_t count = (size_t)part->stripe_count;
        if (count > record->list_count - listed) break;
        if (count > file->stripe_count && (i == 0 || (double)part->extent_start < size)) {
            int64_t *osts = rks_arena_alloc(&job->arena, count, sizeof *osts);
            if (!osts) return rks_fail_memory(err);
            file->osts = memcpy(osts, record->list + listed, count * sizeof *osts);
            file->stripe_count = (uint32_t)count;
            file->stripe_size = (double)part->stripe_size;
        }
        listed += count;
    }
    return RKS_OK;
}

static rks_status take_host(void *user, const rks_darshan_record *record,
                            rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    loader *in = user;
    rks_io_job *job = in->job;
    if (record->is_header || record->rank < 0) return RKS_OK;
    if (in->module == RKS_DARSHAN_APMPI)
        job->mpi_seconds = fmax(job->mpi_seconds, record->floats[RKS_APMPI_TOTAL_TIME]);
    if (!record->host || !*record->host) return RKS_OK;
    uint32_t rank = rks_io_find_rank(job, rank_in_job(in, record->rank), in->part->step);
    uint32_t host = rks_names_add(&job->hosts, record->host, strlen(record->host));
    if (rank == RKS_NONE || host == RKS_NONE) return rks_fail_memory(err);
    job->ranks.items[rank].host = host;
    return RKS_OK;
}

bool rks_io_reads_trace(const rks_io_choices *choices, const rks_io_job *job)
{
    return choices->whole_trace ||
           job->modules[RKS_DARSHAN_DXT_POSIX].region.stored_bytes +
                   job->modules[RKS_DARSHAN_DXT_MPIIO].region.stored_bytes <=
               SMALL_TRACE;
}

static rks_status read_module(loader *in, rks_darshan_module module, rks_darshan_visit_fn *take,
                              rks_error *err)
{
    in->module = module;
    if (!rks_darshan_region_of(in->log, module)->readable) return RKS_OK;
    return rks_darshan_each(in->log, module, take, in, err);
}

static rks_status read_records(loader *in, rks_error *err)
{
    for (rks_darshan_module module = 1; module <= RKS_DARSHAN_DAOS; module++) {
        const rks_darshan_region *region = rks_darshan_region_of(in->log, module);
        rks_darshan_region *joined = &in->job->modules[module].region;
        joined->stored_bytes += region->stored_bytes;
        joined->version = RKS_MAX(joined->version, region->version);
        joined->incomplete |= region->incomplete;
        joined->readable |= region->readable;
        if (rks_io_layer_of(module) != RKS_IO_LAYERS)
            RKS_TRY(read_module(in, module, take_counters, err));
    }
    RKS_TRY(read_module(in, RKS_DARSHAN_LUSTRE, take_layout, err));
    RKS_TRY(read_module(in, RKS_DARSHAN_APMPI, take_host, err));
    if (!rks_io_reads_trace(in->choices, in->job)) return RKS_OK;
    return read_module(in, RKS_DARSHAN_DXT_POSIX, take_host, err);
}

static const char *metadata_value(rks_io_job *job, const char *metadata, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = metadata; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0)
            return rks_arena_text(&job->arena, line + length, strcspn(line + length, "\n"));
    }
    return "";
}

static rks_status describe(rks_io_job *job, const rks_darshan_job *head, bool hide, rks_error *err)
{
    job->uid = head->uid;
    const char *command = head->exe + strspn(head->exe, " ");
    const char *end = command + strcspn(command, " ");
    const char *name = end;
    while (name > command && name[-1] != '/')
        name--;
    job->program = rks_arena_text(&job->arena, name, (size_t)(end - name));
    job->command = hide ? job->program : rks_arena_text(&job->arena, command, strlen(command));
    job->format = rks_arena_text(&job->arena, head->format, strlen(head->format));
    job->recorder = metadata_value(job, head->metadata, "lib_ver=");
    job->unrecorded = metadata_value(job, head->metadata, "rankscope_unrecorded=");
    return job->program && job->command && job->format && job->recorder && job->unrecorded
               ? RKS_OK
               : rks_fail_memory(err);
}

/* Where a log's records belong in time depends on all the other logs. */
static rks_status place_logs(rks_context *ctx, rks_io_job *job, rks_error *err)
{
    for (size_t i = 0; i < job->log_count; i++) {
        rks_darshan *log;
        RKS_TRY(rks_check_cancel(ctx, err));
        RKS_TRY(rks_darshan_reopen(ctx, job->logs[i].path, &log, err));
        rks_io_place_log(job, &job->logs[i], rks_darshan_job_of(log));
        rks_darshan_close(log);
    }
    return rks_io_find_steps(job, err);
}

static rks_status read_log(loader *in, rks_io_log *part, rks_error *err)
{
    rks_io_job *job = in->job;
    const rks_darshan_job *head = rks_darshan_job_of(in->log);
    if (part == job->logs) RKS_TRY(describe(job, head, in->choices->hide_arguments, err));
    if (job->log_count == 1) {
        rks_io_place_log(job, part, head);
        RKS_TRY(rks_io_find_steps(job, err));
    }
    in->part = part;
    RKS_TRY(read_records(in, err));
    RKS_TRY(rks_io_read_recorded(job, in->log, part, err));
    job->damaged |= rks_darshan_is_damaged(in->log);
    return RKS_OK;
}

rks_status rks_io_job_load(rks_context *ctx, const rks_io_choices *choices,
                           const char *const *paths, size_t count, rks_io_job *job, rks_error *err)
{
    loader in = {job, choices};
    if (!(job->logs = rks_arena_alloc(&job->arena, count, sizeof *job->logs)))
        return rks_fail_memory(err);
    job->log_count = count;
    for (size_t i = 0; i < count; i++)
        job->logs[i].path = paths[i];
    rks_status status = count > 1 ? place_logs(ctx, job, err) : RKS_OK;
    for (size_t i = 0; i < count && status == RKS_OK; i++) {
        status = rks_darshan_open_within(ctx, paths[i], choices->memory, &in.log, err);
        if (status == RKS_OK) status = read_log(&in, &job->logs[i], err);
        rks_darshan_close(in.log);
    }
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++) {
        if (!in.accumulators[module]) continue;
        rks_darshan_totals_of(in.accumulators[module], &job->modules[module].totals);
        job->modules[module].totals.summary = (rks_darshan_record){0};
        job->modules[module].has_totals = true;
        rks_darshan_accumulator_close(in.accumulators[module]);
    }
    RKS_TRY(status);
    return rks_io_clock_job(ctx, choices, job, err);
}
