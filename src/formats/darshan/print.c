#include "formats/darshan/print.h"

#include "formats/darshan/supplement.h"
#include "formats/darshan/tools.h"
#include <stdlib.h>

enum { SUMMARIES = RKS_DARSHAN_PRINT_TOTAL | RKS_DARSHAN_PRINT_FILE | RKS_DARSHAN_PRINT_PERF };

void rks_darshan_print_text(rks_printer *out, const char *text)
{
    out->at = rks_darshan_write_text(rks_printer_room(out, strlen(text)), text);
}

void rks_darshan_set_lead(rks_darshan_printing *printing, const rks_darshan_record *record,
                          char separator)
{
    char *at = stpcpy(printing->lead, rks_darshan_layouts[printing->lister.module].name);
    *at++ = separator;
    at = rks_write_i64(at, record->rank);
    *at++ = separator;
    at = rks_write_u64(at, record->id);
    *at++ = separator;
    printing->lead_size = (size_t)(at - printing->lead);
}

bool rks_darshan_next_note(const char **metadata, rks_darshan_note *note)
{
    while (**metadata) {
        size_t length = strcspn(*metadata, "\n");
        *(char *)mempcpy(note->key, *metadata, length) = 0;
        *metadata += length + ((*metadata)[length] == '\n');
        char *equals = strchr(note->key, '=');
        if (!equals) continue;
        *equals = 0;
        note->value = equals + 1;
        return true;
    }
    return false;
}

rks_darshan_file_line rks_darshan_file_line_of(const rks_darshan_totals *totals, size_t line)
{
    static const char *const names[RKS_DARSHAN_FILE_LINES] = {
        "total", "read_only", "write_only", "read_write", "unique", "shared"};
    rks_darshan_file_line result = {.name = names[line]};
    size_t last = line == RKS_DARSHAN_SHARED ? RKS_DARSHAN_PARTLY_SHARED : line;
    for (const rks_darshan_files *files = totals->files + line; files <= totals->files + last;
         files++) {
        /* Darshan adds even the highest offsets of the two kinds of shared file. */
        result.max_offset = rks_darshan_add(result.max_offset, files->offset_max);
        result.count += files->count;
        result.bytes =
            rks_darshan_add(result.bytes, rks_darshan_add(files->bytes_read, files->bytes_written));
    }
    return result;
}

void rks_darshan_list_perf(const rks_darshan_totals *totals, rks_darshan_field_fn *emit, void *user)
{
#define FIELD(name, type, ...)                                                                     \
    {                                                                                              \
        name, sizeof(name) - 1, RKS_FIELD_##type, __VA_ARGS__                                      \
    }
    const rks_darshan_field fields[] = {
        FIELD("total_bytes", SIGNED, .bits = (uint64_t)totals->bytes),
        FIELD("slowest_rank_io_time", FLOAT, .number = totals->slowest_io_time),
        FIELD("slowest_rank_meta_only_time", FLOAT, .number = totals->slowest_meta_time),
        FIELD("slowest_rank_rw_only_time", FLOAT, .number = totals->slowest_rw_time),
        FIELD("slowest_rank", SIGNED, .bits = (uint64_t)totals->slowest_rank),
        FIELD("time_by_slowest", FLOAT, .number = totals->shared_time),
        FIELD("agg_time_by_slowest", FLOAT, .number = totals->time),
        FIELD("agg_perf_by_slowest", FLOAT, .number = totals->mib_per_s),
    };
#undef FIELD
    for (size_t i = 0; i < RKS_COUNT(fields); i++)
        emit(user, &fields[i]);
}

typedef struct walk {
    rks_darshan_printing printing;
    const rks_darshan_style *style;
    rks_darshan_accumulator *accumulator;
} walk;

static rks_status visit_record(void *user, const rks_darshan_record *record,
                               rks_darshan_reader *reader, rks_error *err)
{
    walk *job = user;
    if (job->accumulator) RKS_TRY(rks_darshan_accumulate(job->accumulator, record, err));
    if (job->printing.flags & RKS_DARSHAN_PRINT_BASE)
        RKS_TRY(job->style->record(&job->printing, record, reader, err));
    job->printing.records++;
    return rks_printer_check(&job->printing.out, err);
}

static rks_status print_module(walk *job, rks_darshan_module module, rks_error *err)
{
    rks_darshan_printing *printing = &job->printing;
    rks_darshan_totals totals;
    printing->lister = (rks_darshan_lister){.module = module};
    printing->records = 0;
    if (printing->flags & SUMMARIES && rks_darshan_layouts[module].accumulates)
        RKS_TRY(rks_darshan_accumulator_open(module, printing->log->job.nprocs, &job->accumulator,
                                             err));

    if (job->style->begin_module) job->style->begin_module(printing);
    rks_status st = rks_darshan_each(printing->log, module, visit_record, job, err);
    bool has_totals = job->accumulator && printing->records > 0;
    if (has_totals) rks_darshan_totals_of(job->accumulator, &totals);
    if (st == RKS_OK && job->style->end_module)
        job->style->end_module(printing, has_totals ? &totals : NULL);
    printing->modules++;

    rks_darshan_accumulator_close(job->accumulator);
    rks_darshan_reader_close(printing->scout);
    job->accumulator = NULL;
    printing->scout = NULL;
    return st;
}

static bool is_printed(const rks_darshan_printing *printing, rks_darshan_module module)
{
    const rks_darshan_region *region = &printing->log->regions[module];
    const rks_darshan_layout *layout = &rks_darshan_layouts[module];
    return (region->readable || (region->incomplete && region->stored_bytes == 0)) &&
           printing->dxt == (layout->shape == RKS_SHAPE_DXT) &&
           (printing->flags & RKS_DARSHAN_PRINT_BASE || layout->accumulates);
}

/* Darshan's tools refuse to pass partial counts off as whole ones, and scripts rely on that.
 * JSON says which modules are incomplete, so it needs no permission. */
static rks_status check_complete(const rks_darshan_printing *printing, rks_darshan_module module,
                                 rks_error *err)
{
    if (!printing->log->regions[module].incomplete ||
        printing->flags & (RKS_DARSHAN_PRINT_INCOMPLETE | RKS_DARSHAN_PRINT_JSON))
        return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s: the %s module is incomplete, as %s; add --show-incomplete to print what "
                    "it holds",
                    printing->log->path, rks_darshan_layouts[module].name,
                    printing->why_incomplete);
}

/* The log's flag has no reason with it. Only our own recorder stores one. */
static rks_status find_why_incomplete(rks_darshan_printing *printing, rks_error *err)
{
    static const struct {
        uint64_t gaps;
        const char *why;
    } reasons[] = {
        {RKS_GAP_RANKS, "some ranks left no counters"},
        {RKS_GAP_UNREACHED, "a process could not reach the recorder"},
        {RKS_GAP_DAMAGE, "a process's counters were damaged"},
        {RKS_GAP_FILES | RKS_GAP_TRACE | RKS_GAP_SPACE, "the recorder ran out of room"},
    };
    bool is_incomplete = false;
    for (size_t module = 0; module < RKS_DARSHAN_MODULE_COUNT; module++)
        is_incomplete |= printing->log->regions[module].incomplete;
    if (!is_incomplete) return RKS_OK;
    rks_supplement supplement = {0};
    rks_status status = rks_supplement_read(printing->log, &supplement, err);
    printing->why_incomplete = "the recorder ran out of room or part of the job's data was lost";
    for (size_t i = RKS_COUNT(reasons); i-- > 0;)
        if (supplement.job.gaps & reasons[i].gaps) printing->why_incomplete = reasons[i].why;
    rks_supplement_release(&supplement);
    return status;
}

static rks_status print_modules(walk *job, rks_error *err)
{
    rks_darshan_printing *printing = &job->printing;
    RKS_TRY(find_why_incomplete(printing, err));
    if (job->style->begin) job->style->begin(printing);
    if (job->style == &rks_darshan_dxt_style) {
        RKS_TRY(check_complete(printing, RKS_DARSHAN_LUSTRE, err));
        RKS_TRY(rks_darshan_stripes_load(&printing->stripes, printing->log, err));
    }
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        if (!is_printed(printing, module)) continue;
        RKS_TRY(check_complete(printing, module, err));
        RKS_TRY(print_module(job, module, err));
    }
    if (job->style->end) job->style->end(printing);
    return RKS_OK;
}

static rks_status print_log(rks_context *ctx, const char *path, walk *job, FILE *stream,
                            rks_error *err)
{
    rks_darshan_printing *printing = &job->printing;
    if (printing->flags & RKS_DARSHAN_PRINT_JSON && printing->flags & RKS_DARSHAN_PRINT_CSV)
        return rks_fail(err, RKS_ERR_USAGE, "choose one of --json and --csv");
    if (printing->flags & RKS_DARSHAN_PRINT_JSON) job->style = &rks_darshan_json_style;
    if (printing->flags & RKS_DARSHAN_PRINT_CSV) job->style = &rks_darshan_csv_style;

    printing->tail = malloc(RKS_DARSHAN_TAIL_ROOM);
    rks_status st = printing->tail ? RKS_OK : rks_fail_memory(err);
    if (st == RKS_OK) st = rks_darshan_open(ctx, path, &printing->log, err);
    if (st == RKS_OK) st = rks_printer_open(&printing->out, stream, "the output", err);
    if (st == RKS_OK) {
        st = print_modules(job, err);
        rks_status written = rks_printer_finish(&printing->out, st == RKS_OK ? err : NULL);
        if (st == RKS_OK) st = written;
    }
    rks_printer_release(&printing->out);
    rks_darshan_stripes_release(&printing->stripes);
    rks_darshan_close(printing->log);
    free(printing->tail);
    return st;
}

rks_status rks_darshan_print_plain(rks_context *ctx, const char *path, unsigned flags, FILE *stream,
                                   rks_error *err)
{
    if (!(flags & SUMMARIES)) flags |= RKS_DARSHAN_PRINT_BASE;
    walk job = {.printing = {.flags = flags}, .style = &rks_darshan_text_style};
    return print_log(ctx, path, &job, stream, err);
}

rks_status rks_darshan_print_plain_dxt(rks_context *ctx, const char *path, unsigned flags,
                                       FILE *stream, rks_error *err)
{
    walk job = {.printing = {.flags = flags | RKS_DARSHAN_PRINT_BASE, .dxt = true},
                .style = &rks_darshan_dxt_style};
    return print_log(ctx, path, &job, stream, err);
}
