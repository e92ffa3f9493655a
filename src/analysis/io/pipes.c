/* Darshan records a named pipe like a file, and the time until its other end is ready like I/O.
 * It stores no file type, so a pipe is known only by how it behaves. */
#include "analysis/io/overlap.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A pipe holds this much, so no call on one moves more. */
static const double PIPE_BYTES = 65536;
/* The mean call's seconds: slow for storage, and beyond any healthy storage. */
static const double SLOW_CALL = 0.01, STUCK_CALL = 1;

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if (!isalpha((unsigned char)at[strlen(word)])) return true;
    return false;
}

static bool is_named_like_a_pipe(const rks_io_file *file)
{
    const char *slash = strrchr(file->name, '/');
    const char *name = slash ? slash + 1 : file->name;
    return strcmp(name, "<STDIN>") == 0 || has_word(name, "pipe") || has_word(name, "fifo");
}

/* `waits_in_threads`: its rank has more metadata time than there was run time. */
static double set_aside(const rks_io_job *job, rks_io_share *share, bool waits_in_threads)
{
    const rks_io_use *use = &job->uses.items[share->use];
    const rks_io_sums *sums = &use->sums;
    double calls = rks_io_both(sums->calls);
    double before = rks_io_all(share->seconds);
    bool is_slow = rks_io_all(sums->seconds) >= SLOW_CALL * (calls + sums->opens + sums->stats);
    if (before == 0 || !is_slow || rks_io_both(sums->bytes) > PIPE_BYTES * calls || sums->syncs > 0)
        return 0;
    if (is_named_like_a_pipe(&job->files.items[use->file]))
        memset(share->seconds, 0, sizeof share->seconds);
    else if (waits_in_threads &&
             sums->seconds[RKS_IO_META] >= STUCK_CALL * (sums->opens + sums->stats))
        share->seconds[RKS_IO_META] = 0;
    share->mean_seconds *= rks_io_all(share->seconds) / before;
    return before - rks_io_all(share->seconds);
}

rks_status rks_io_set_pipes_aside(rks_io_job *job, rks_error *err)
{
    /* The recorder knows the file types. */
    if (job->logs->supplement.present) return RKS_OK;
    double *meta = calloc(job->ranks.count + 1, sizeof *meta);
    if (!meta) return rks_fail_memory(err);
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        if (share->rank != RKS_NONE && job->uses.items[share->use].outermost)
            meta[share->rank] += share->seconds[RKS_IO_META];
    }
    for (size_t i = 0; i < job->shares.count; i++) {
        rks_io_share *share = &job->shares.items[i];
        const rks_io_use *use = &job->uses.items[share->use];
        if (!use->outermost || (use->layer != RKS_IO_POSIX && use->layer != RKS_IO_STDIO)) continue;
        double seconds =
            set_aside(job, share, share->rank != RKS_NONE && meta[share->rank] > job->run_time);
        job->pipe_seconds += seconds;
        if (seconds <= job->longest_pipe_seconds) continue;
        job->longest_pipe_seconds = seconds;
        job->longest_pipe = share->use;
    }
    free(meta);
    return RKS_OK;
}
