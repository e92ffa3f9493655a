#include "formats/darshan/supplement.h"

#include "formats/darshan/inflow.h"
#include "formats/darshan/writer.h"
#include <stdlib.h>
#include <string.h>

enum { END, JOB, RANKS, PROCESSES, FILES, EXCLUDED, LARGEST_ROW = 1 << 16 };

/* Rows follow it. A later version may lengthen the rows and add kinds of table. */
typedef struct table_head {
    uint32_t kind;
    uint32_t row_size;
    uint64_t row_count;
} table_head;

static rks_status write_table(rks_darshan_writer *writer, uint32_t kind, const void *rows,
                              size_t row_size, size_t row_count, rks_error *err)
{
    table_head head = {kind, (uint32_t)row_size, row_count};
    RKS_TRY(rks_darshan_write_trailer(writer, RKS_SUPPLEMENT_VERSION, &head, sizeof head, err));
    return rks_darshan_write_trailer(writer, RKS_SUPPLEMENT_VERSION, rows, row_size * row_count,
                                     err);
}

#define WRITE_ARRAY(kind, array)                                                                   \
    write_table(writer, kind, (array).items, sizeof *(array).items, (array).count, err)

rks_status rks_supplement_write(rks_darshan_writer *writer, const rks_supplement *supplement,
                                rks_error *err)
{
    if (!supplement->present) return RKS_OK;
    RKS_TRY(write_table(writer, JOB, &supplement->job, sizeof supplement->job, 1, err));
    RKS_TRY(WRITE_ARRAY(RANKS, supplement->ranks));
    RKS_TRY(WRITE_ARRAY(PROCESSES, supplement->processes));
    RKS_TRY(WRITE_ARRAY(FILES, supplement->files));
    RKS_TRY(WRITE_ARRAY(EXCLUDED, supplement->excluded));
    return write_table(writer, END, NULL, 0, 0, err);
}

typedef union any_row {
    rks_supplement_job job;
    rks_supplement_rank rank;
    rks_supplement_process process;
    rks_supplement_file file;
    rks_supplement_excluded excluded;
} any_row;

static bool is_time(double seconds)
{
    return seconds >= 0 && seconds < 1e15;
}

static bool is_sound_wall(rks_supplement_wall wall)
{
    return is_time(wall.least_s) && is_time(wall.likely_s) && is_time(wall.most_s);
}

static bool are_sound_layers(rks_supplement_layers layers)
{
    return is_time(layers.system_s) && is_time(layers.mpiio_s) && is_time(layers.hdf5_s) &&
           is_time(layers.excluded_s);
}

static bool is_sound_process(const rks_supplement_process *process)
{
    return is_time(process->start_s) && is_time(process->end_s) && is_sound_wall(process->wall) &&
           are_sound_layers(process->layers) && is_time(process->user_s) &&
           is_time(process->system_s) && is_time(process->blocked_s) &&
           !process->program[RKS_SUPPLEMENT_TEXT - 1];
}

static bool is_sound(const any_row *row, uint32_t kind, int64_t ranks)
{
    switch (kind) {
    case JOB: return is_sound_wall(row->job.wall);
    case RANKS:
        return row->rank.rank >= 0 && row->rank.rank < ranks && is_sound_wall(row->rank.wall) &&
               are_sound_layers(row->rank.layers);
    case PROCESSES:
        return row->process.rank >= 0 && row->process.rank < ranks &&
               is_sound_process(&row->process);
    case FILES:
        for (int call = 0; call < RKS_SUPPLEMENT_CALLS; call++)
            if (!is_time(row->file.calls[call].seconds)) return false;
        return true;
    case EXCLUDED:
        return is_time(row->excluded.seconds) && !row->excluded.folder[RKS_SUPPLEMENT_TEXT - 1];
    default: return true;
    }
}

/* False if memory is short. */
static bool keep_row(rks_supplement *out, const any_row *row, uint32_t kind)
{
    switch (kind) {
    case JOB: out->job = row->job; return true;
    case RANKS: return rks_array_push(&out->ranks, row->rank);
    case PROCESSES: return rks_array_push(&out->processes, row->process);
    case FILES: return rks_array_push(&out->files, row->file);
    case EXCLUDED: return rks_array_push(&out->excluded, row->excluded);
    default: return true;
    }
}

/* Leaves `out->present` false at any damage. */
static rks_status read_tables(rks_inflow *in, rks_supplement *out, rks_error *err)
{
    static const size_t least_sizes[] = {
        [JOB] = sizeof(rks_supplement_job),           [RANKS] = sizeof(rks_supplement_rank),
        [PROCESSES] = sizeof(rks_supplement_process), [FILES] = sizeof(rks_supplement_file),
        [EXCLUDED] = sizeof(rks_supplement_excluded),
    };
    for (;;) {
        table_head head;
        RKS_TRY(rks_inflow_need(in, sizeof head, err));
        if (rks_inflow_ready(in) < sizeof head) return RKS_OK;
        memcpy(&head, in->at, sizeof head);
        in->at += sizeof head;
        if (head.kind == END) break;
        size_t known = head.kind < RKS_COUNT(least_sizes) ? least_sizes[head.kind] : 1;
        if (head.row_size < known || head.row_size > LARGEST_ROW) return RKS_OK;
        for (uint64_t i = 0; i < head.row_count; i++) {
            any_row row;
            RKS_TRY(rks_inflow_need(in, head.row_size, err));
            if (rks_inflow_ready(in) < head.row_size) return RKS_OK;
            memcpy(&row, in->at, known);
            in->at += head.row_size;
            if (!is_sound(&row, head.kind, in->log->job.nprocs)) return RKS_OK;
            if (!keep_row(out, &row, head.kind)) return rks_fail_memory(err);
        }
    }
    out->present = true;
    return RKS_OK;
}

rks_status rks_supplement_read(rks_darshan *log, rks_supplement *out, rks_error *err)
{
    *out = (rks_supplement){0};
    if (log->trailer_version == 0) return RKS_OK;
    if (log->trailer_version > RKS_SUPPLEMENT_VERSION) {
        rks_warn(log->ctx, "%s: skipping the recorder's supplement, which needs a newer rankscope",
                 log->path);
        return RKS_OK;
    }
    rks_inflow in;
    rks_inflow_begin(&in, log, log->trailer_extent);
    rks_status st = read_tables(&in, out, err);
    rks_inflow_release(&in);
    if (st != RKS_OK || out->present) return st;
    rks_supplement_release(out);
    rks_warn_damage(log->ctx, "%s: the recorder's supplement is damaged or cut short", log->path);
    return RKS_OK;
}

void rks_supplement_release(rks_supplement *supplement)
{
    free(supplement->ranks.items);
    free(supplement->processes.items);
    free(supplement->files.items);
    free(supplement->excluded.items);
    *supplement = (rks_supplement){0};
}
