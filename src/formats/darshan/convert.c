#include "formats/darshan/copy.h"
#include "formats/darshan/tools.h"
#include "formats/darshan/writer.h"

#include "formats/darshan/container.h"
#include "formats/darshan/fields.h"
#include "formats/darshan/hash.h"
#include "formats/darshan/supplement.h"
#include <inttypes.h>
#include <string.h>

typedef struct selection {
    bool all;
    rks_map ids;
    bool header_dropped; /* AutoPerf's records mean nothing without the first */
    uint64_t kept;
} selection;

static bool is_wanted(const selection *select, uint64_t id)
{
    return select->all || rks_map_get(&select->ids, id) != RKS_NONE;
}

static void annotate(const rks_darshan *log, char *metadata, const char *pieces)
{
    size_t used = strlen(metadata);
    for (size_t length = 0; *pieces; pieces += length + (pieces[length] == '\t')) {
        length = strcspn(pieces, "\t");
        bool unended = used > 0 && metadata[used - 1] != '\n';
        if (length == 0) continue;
        if (used + unended + length + 1 >= RKS_DARSHAN_METADATA_BYTES) {
            rks_warn(log->ctx, "leaving out \"%.*s\": a log's metadata holds only 1023 bytes",
                     (int)RKS_MIN(length, (size_t)60), pieces);
            continue;
        }
        used += (size_t)snprintf(metadata + used, RKS_DARSHAN_METADATA_BYTES - used, "%s%.*s\n",
                                 unended ? "\n" : "", (int)length, pieces);
    }
}

static rks_status open_writer(const rks_darshan *log, const char *output,
                              const rks_darshan_conversion *conversion, rks_darshan_writer **writer,
                              rks_error *err)
{
    rks_darshan_job job = rks_darshan_job_to_write(log);
    unsigned flags = conversion->flags;
    char exe[16];
    char metadata[RKS_DARSHAN_METADATA_BYTES];
    if (flags & RKS_DARSHAN_CONVERT_BZIP2) job.compression = RKS_DARSHAN_BZIP2;
    if (flags & RKS_DARSHAN_HIDE_JOBID && job.jobid != 0)
        job.jobid = rks_darshan_disguise(&job.jobid, sizeof job.jobid, conversion->key);
    if (flags & RKS_DARSHAN_HIDE_UID)
        job.uid = rks_darshan_disguise(&job.uid, sizeof job.uid, conversion->key);
    if (flags & RKS_DARSHAN_HIDE_EXE) {
        snprintf(exe, sizeof exe, "%" PRIu32,
                 rks_darshan_disguise(job.exe, strlen(job.exe), conversion->key));
        job.exe = exe;
    }
    snprintf(metadata, sizeof metadata, "%s",
             flags & RKS_DARSHAN_RESET_METADATA ? "" : job.metadata);
    if (conversion->annotation) annotate(log, metadata, conversion->annotation);
    job.metadata = metadata;
    return rks_darshan_writer_open_private(output, &job, writer, err);
}

static bool tells_nothing(const char *name)
{
    static const char *const starts[] = {"<STDIN>", "<STDOUT>", "<STDERR>", "heatmap:"};
    for (size_t i = 0; i < RKS_COUNT(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

static rks_status copy_names(const rks_darshan *log, const rks_darshan_conversion *conversion,
                             const selection *select, rks_darshan_writer *writer, rks_error *err)
{
    for (size_t i = 0; i < log->names.count; i++) {
        rks_darshan_name name = log->names.items[i];
        char hidden[RKS_DARSHAN_JOB_BYTES + 16];
        if (!is_wanted(select, name.id)) continue;
        if (conversion->flags & RKS_DARSHAN_HIDE_NAMES && !tells_nothing(name.text)) {
            const rks_darshan_mount *mount = rks_darshan_printed_mount(log, name.text);
            snprintf(hidden, sizeof hidden, "%s%s%" PRIu32, mount ? mount->path : "",
                     mount ? "/" : "",
                     rks_darshan_disguise(name.text, strlen(name.text), conversion->key));
            name.text = hidden;
        }
        RKS_TRY(rks_darshan_write_name(writer, name.id, name.text, err));
    }
    return RKS_OK;
}

static rks_status select_record(void *user, rks_darshan_record *record, bool *keep, rks_error *err)
{
    (void)err;
    selection *select = user;
    *keep = is_wanted(select, record->id) && !select->header_dropped;
    select->header_dropped |= record->is_header && !*keep;
    select->kept += *keep;
    return RKS_OK;
}

static rks_status copy_supplement(rks_darshan *log, unsigned flags, rks_darshan_writer *writer,
                                  rks_error *err)
{
    rks_supplement supplement;
    rks_status st = rks_supplement_read(log, &supplement, err);
    for (size_t i = 0; flags & RKS_DARSHAN_HIDE_EXE && i < supplement.processes.count; i++)
        memset(supplement.processes.items[i].program, 0, RKS_SUPPLEMENT_TEXT);
    if (st == RKS_OK) st = rks_supplement_write(writer, &supplement, err);
    rks_supplement_release(&supplement);
    return st;
}

static rks_status copy_log(rks_darshan *log, const rks_darshan_conversion *conversion,
                           selection *select, rks_darshan_writer *writer, rks_error *err)
{
    for (size_t i = 0; !select->all && i < conversion->id_count; i++)
        if (!rks_map_put(&select->ids, conversion->ids[i], 0)) return rks_fail_memory(err);
    rks_darshan_copying copying = {.writer = writer, .edit = select_record, .user = select};
    RKS_TRY(copy_names(log, conversion, select, writer, err));
    for (rks_darshan_module module = RKS_DARSHAN_POSIX; module <= RKS_DARSHAN_DAOS; module++) {
        select->header_dropped = false;
        RKS_TRY(rks_darshan_copy_module(log, module, &copying, err));
    }
    if (!select->all && select->kept == 0)
        rks_warn(log->ctx, "no record of %s was selected, so the output has none", log->path);
    if (select->all) RKS_TRY(copy_supplement(log, conversion->flags, writer, err));
    return rks_darshan_writer_commit(writer, err);
}

rks_status rks_darshan_write_converted(rks_context *ctx, const char *input, const char *output,
                                       const rks_darshan_conversion *conversion, rks_error *err)
{
    rks_darshan *log = NULL;
    rks_darshan_writer *writer = NULL;
    selection select = {.all = !(conversion->flags & RKS_DARSHAN_SELECT_IDS)};
    rks_status st = rks_darshan_open(ctx, input, &log, err);
    if (st == RKS_OK) st = open_writer(log, output, conversion, &writer, err);
    if (st == RKS_OK) st = copy_log(log, conversion, &select, writer, err);
    rks_map_release(&select.ids);
    rks_darshan_writer_close(writer);
    rks_darshan_close(log);
    return st;
}
