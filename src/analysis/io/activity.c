#include "analysis/io/activity.h"

#include "formats/darshan/survey.h"
#include <math.h>

/* Beyond this many spans, which take 10 MiB, the counters must do. */
enum { MOST_SPANS = 1 << 18 };
/* Darshan can be told to trace only some files. A source must hold this share of the bytes. */
static const double WHOLE_SHARE = 0.9;

typedef struct reading {
    const rks_io_log *log;
    uint64_t heatmap_id;
    rks_io_activity *activity;
    double bytes;
    bool overflowed;
} reading;

static rks_status add_span(reading *in, int64_t rank, double begin, double end, rks_error *err)
{
    rks_io_spans *spans = &in->activity->spans;
    if (rank < 0 || rank >= in->log->ranks || !(begin >= 0 && end >= begin && isfinite(end)))
        return RKS_OK;
    in->overflowed |= spans->count == MOST_SPANS;
    if (in->overflowed) return RKS_OK;
    rks_io_span span = {in->log->delay + begin, in->log->delay + end, end - begin,
                        in->log->first_rank + rank};
    return rks_array_push(spans, span) ? RKS_OK : rks_fail_memory(err);
}

static rks_status take_calls(void *user, const rks_darshan_record *record,
                             rks_darshan_reader *reader, rks_error *err)
{
    reading *in = user;
    const rks_darshan_segment *calls;
    for (size_t count = 1; count && !in->overflowed;) {
        RKS_TRY(rks_darshan_next_segments(reader, &calls, &count, err));
        for (size_t i = 0; i < count; i++) {
            in->bytes += (double)calls[i].length;
            RKS_TRY(add_span(in, record->rank, calls[i].start, calls[i].end, err));
        }
    }
    return RKS_OK;
}

static rks_status take_bins(void *user, const rks_darshan_record *record,
                            rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    reading *in = user;
    if (record->id != in->heatmap_id || !rks_darshan_has_bins(record)) return RKS_OK;
    double width = record->bin_seconds;
    in->activity->bin_seconds = fmax(in->activity->bin_seconds, width);
    for (size_t bin = 0; bin < record->bin_count; bin++) {
        size_t first = bin;
        for (;
             bin < record->bin_count && (record->read_bins[bin] > 0 || record->write_bins[bin] > 0);
             bin++)
            in->bytes += (double)record->read_bins[bin] + (double)record->write_bins[bin];
        if (bin > first)
            RKS_TRY(add_span(in, record->rank, (double)first * width, (double)bin * width, err));
    }
    return RKS_OK;
}

rks_status rks_io_read_activity(rks_context *ctx, const rks_io_choices *choices,
                                const rks_io_job *job, const rks_io_log *log, rks_io_layer layer,
                                rks_io_activity *activity, rks_error *err)
{
    /* A heat map does not say which file its bytes belong to. */
    if (choices->filter_count || job->damaged) return RKS_OK;
    bool traced =
        (layer == RKS_IO_POSIX || layer == RKS_IO_MPIIO) && rks_io_reads_trace(choices, job);
    const rks_darshan_module sources[] = {
        layer == RKS_IO_POSIX ? RKS_DARSHAN_DXT_POSIX : RKS_DARSHAN_DXT_MPIIO, RKS_DARSHAN_HEATMAP};
    for (size_t i = !traced; i < RKS_COUNT(sources); i++) {
        const rks_darshan_region *region = &job->modules[sources[i]].region;
        if (!region->readable || region->incomplete) continue;
        reading in = {log, rks_io_heatmap_id(layer), activity};
        RKS_TRY(rks_io_revisit(ctx, log, sources[i],
                               sources[i] == RKS_DARSHAN_HEATMAP ? take_bins : take_calls, &in,
                               err));
        if (!in.overflowed && in.bytes >= WHOLE_SHARE * log->layer_bytes[layer]) return RKS_OK;
        activity->spans.count = 0;
    }
    return RKS_OK;
}
