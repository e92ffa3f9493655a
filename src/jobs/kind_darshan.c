#include "jobs/kinds.h"

#include "analysis/io/commands.h"
#include "analysis/io/locate.h"
#include "formats/darshan/dxt_trace.h"
#include "formats/darshan/info.h"
#include "formats/darshan/log.h"

static bool matches(const rks_probe *probe)
{
    return probe->is_folder ? rks_io_holds_logs(probe->path)
                            : rks_darshan_matches(probe->head, probe->head_size);
}

static rks_status each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err)
{
    return rks_is_folder(path) ? rks_io_each_log(path, visit, user, err) : visit(user, path, err);
}

typedef struct log_facts {
    int64_t start_s, start_ns;
    uint64_t size;
} log_facts;

static bool read_facts(rks_context *silent, const char *path, log_facts *facts)
{
    rks_darshan *log;
    if (rks_darshan_reopen(silent, path, &log, NULL) != RKS_OK) return false;
    *facts = (log_facts){log->job.start_s, log->job.start_ns, log->size};
    rks_darshan_close(log);
    return true;
}

/* A converted log starts when its source does, and a merged one when the first of its sources
 * does. The logs of one job's processes may all start in the same second, but none of them is much
 * larger than all the others. */
static bool is_made_from(const char *file, const char *const *paths, size_t count)
{
    rks_context *silent;
    if (rks_context_open(&silent, NULL) != RKS_OK) return false;
    log_facts made;
    bool fits = read_facts(silent, file, &made);
    bool starts_alike = false;
    for (size_t i = 0; i < count && fits; i++) {
        log_facts source;
        fits = read_facts(silent, paths[i], &source) && source.start_s >= made.start_s &&
               (count == 1 || made.size > source.size + source.size / 64);
        starts_alike |= fits && source.start_s == made.start_s && source.start_ns == made.start_ns;
    }
    rks_context_close(silent);
    return fits && starts_alike;
}

const rks_kind rks_darshan_kind = {
    .name = "darshan",
    .noun = "a Darshan log",
    .matches = matches,
    .each_file = each_file,
    .open_trace = rks_dxt_open_trace,
    .info = rks_darshan_info,
    .explain = rks_io_explain,
    .diff = rks_io_diff,
    .options = rks_io_options,
    .written_as = "darshan",
    .is_made_from = is_made_from,
};
