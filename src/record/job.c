#include "record/job.h"

#include "base/file.h"
#include "base/text.h"
#include "record/listing.h"
#include "record/notices.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ENDS_IN_NUL(text) (memchr(text, '\0', sizeof(text)) != NULL)

/* The folder of parts is removed in the end, so its name must be one of ours. */
static bool is_sound(const rks_session *session)
{
    if (!ENDS_IN_NUL(session->host) || !ENDS_IN_NUL(session->user) ||
        !ENDS_IN_NUL(session->command) || !ENDS_IN_NUL(session->target) ||
        !ENDS_IN_NUL(session->parts))
        return false;
    const char *suffix = strrchr(session->parts, '.');
    return suffix && strcmp(suffix, ".parts") == 0 && session->role <= RKS_ROLE_LONE &&
           session->target_kind <= RKS_TARGET_DATED && session->start_ns > 0 &&
           rks_is_sound_rank(session->rank, session->ranks);
}

rks_status rks_session_load(const char *folder, rks_session *session, rks_error *err)
{
    char *path = rks_format("%s/" RKS_SESSION_FILE, folder);
    if (!path) return rks_fail_memory(err);
    char *bytes = NULL;
    size_t size = 0;
    rks_status st = rks_file_load(path, 1 << 20, &bytes, &size, err);
    if (st == RKS_OK) {
        memset(session, 0, sizeof *session);
        memcpy(session, bytes, RKS_MIN(size, sizeof *session));
        bool ours = memcmp(session->magic, RKS_SESSION_MAGIC, sizeof session->magic) == 0;
        if (ours && session->version != RKS_SESSION_VERSION)
            st = rks_fail(err, RKS_ERR_FORMAT, "%s: was written by %s rankscope; use that one",
                          path, session->version > RKS_SESSION_VERSION ? "a newer" : "an older");
        else if (!ours || size != sizeof *session || !is_sound(session))
            st = rks_fail(err, RKS_ERR_FORMAT,
                          "%s: is damaged, or does not describe a recording; remove its folder",
                          path);
    }
    struct stat status;
    if (st == RKS_OK && stat(folder, &status) == 0 && status.st_mode & RKS_NOTICE_MODE)
        session->gaps |= RKS_GAP_SPACE;
    free(bytes);
    free(path);
    return st;
}

static rks_status add_session(rks_recorded_job *job, const char *folder, const rks_session *ended,
                              rks_error *err)
{
    rks_session *session = malloc(sizeof *session);
    if (!session) return rks_fail_memory(err);
    if (ended) *session = *ended;
    rks_status st = ended ? RKS_OK : rks_session_load(folder, session, err);
    if (st == RKS_OK && !rks_array_push(&job->accounts, session->account))
        st = rks_fail_memory(err);
    if (st == RKS_OK) {
        job->latest_rank = session->rank;
        job->gaps |= session->gaps;
        job->lost_process |= session->gaps != 0;
        job->start_ns =
            job->session ? RKS_MIN(job->start_ns, session->start_ns) : session->start_ns;
        job->end_ns = RKS_MAX(job->end_ns, session->end_ns);
        job->ranks = RKS_MAX(job->ranks, RKS_MAX(session->ranks, session->rank + 1));
        if (!job->session || session->rank < job->session->rank) {
            rks_session *replaced = job->session;
            job->session = session;
            session = replaced;
        }
    }
    free(session);
    return st;
}

/* Counts the files that can be trusted, newest first. */
static size_t count_sound_files(rks_counters *process)
{
    int64_t budget = (int64_t)process->size;
    size_t count = 0;
    for (rks_ref ref = process->header.newest_file; ref;) {
        const rks_mapped_file *file = rks_counters_file(process, ref);
        /* A running process may refer to blocks past what we hold. */
        bool sound = file && (rks_counters_check(process, file, &budget) ||
                              (process->running && budget >= 0));
        if (!sound) {
            process->damaged = true;
            break;
        }
        count++;
        ref = file->older;
    }
    return count;
}

static rks_status add_process(rks_recorded_job *job, const char *path, rks_error *err)
{
    rks_counters process;
    if (!rks_array_reserve(&job->processes, 1)) return rks_fail_memory(err);
    RKS_TRY(rks_counters_load(job->ctx, path, &process, err));
    process.session = job->accounts.count - 1;
    /* A child that was denied the launcher's variables still belongs to the rank that began it. */
    if (process.header.rank < 0) process.header.rank = job->latest_rank;
    process.order = job->processes.count;
    if (process.bytes) {
        process.file_count = count_sound_files(&process);
        job->processes.items[job->processes.count++] = process;
    }
    if (process.damaged)
        rks_warn_damage(job->ctx, "%s: is damaged, so the log lacks some of what that process did",
                        path);
    job->damaged |= process.damaged;
    job->running |= process.running;
    return RKS_OK;
}

rks_status rks_recorded_job_add(rks_recorded_job *job, const char *folder, const rks_session *ended,
                                rks_error *err)
{
    rks_listing listing = {0};
    rks_status st = add_session(job, folder, ended, err);
    if (st == RKS_OK) st = rks_listing_add(&listing, folder, "*" RKS_MAPPED_SUFFIX, err);
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++)
        st = add_process(job, listing.paths.items[i], err);
    rks_listing_release(&listing);
    return st;
}

static int by_rank(const void *left, const void *right)
{
    const rks_counters *a = left;
    const rks_counters *b = right;
    if (rks_rank_of(a) != rks_rank_of(b)) return rks_rank_of(a) < rks_rank_of(b) ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

/* Notes the file's last activity in `*latest`. An inherited descriptor may have had none, and a
 * standard stream counts only if it carried data. */
static bool was_used(const rks_counters *process, const rks_mapped_file *file, uint64_t *latest)
{
    bool carried = false;
    *latest = RKS_MAX(*latest, file->meta.until);
    for (int way = 0; way < RKS_WAYS; way++) {
        const rks_mapped_flow *flow = RKS_BLOCK(process, rks_mapped_flow, file->flows[way]);
        if (!flow) continue;
        carried |= flow->calls > 0;
        *latest = RKS_MAX(*latest, flow->timer.until);
    }
    if (carried || file->opens || file->stats || file->extra) return true;
    const rks_mapped_rare *rare = RKS_BLOCK(process, rks_mapped_rare, file->rare);
    if (!rare || *(const char *)(file + 1) == '<') return false;
    for (int kind = 0; kind < RKS_RARE_COUNT; kind++)
        if (rare->counts[kind]) return true;
    return false;
}

static bool add_use(rks_recorded_job *job, uint32_t process, const rks_mapped_file *file)
{
    const char *name = (const char *)(file + 1);
    uint64_t id = rks_darshan_id_of(name);
    uint32_t index = rks_map_get(&job->by_id, id);
    if (index == RKS_NONE) {
        index = (uint32_t)job->files.count;
        rks_recorded_file fresh = {id, name};
        for (int layer = 0; layer < RKS_LAYERS; layer++)
            fresh.first_use[layer] = RKS_NONE;
        if (!rks_array_push(&job->files, fresh) || !rks_map_put(&job->by_id, id, index))
            return false;
    }
    uint32_t *first = &job->files.items[index].first_use[file->layer];
    if (job->uses.count == RKS_NONE ||
        !rks_array_push(&job->uses, (rks_recorded_use){file, process, *first}))
        return false;
    *first = (uint32_t)job->uses.count - 1;
    return true;
}

static rks_status gather_process(rks_recorded_job *job, uint32_t index, rks_error *err)
{
    rks_counters *process = &job->processes.items[index];
    process->shift_ns = process->header.origin_ns - job->start_ns;
    uint64_t latest = 0;
    const rks_mapped_file *file = rks_counters_file(process, process->header.newest_file);
    for (size_t i = 0; file && i < process->file_count; i++) {
        if (was_used(process, file, &latest) && !add_use(job, index, file))
            return rks_fail_memory(err);
        file = rks_counters_file(process, file->older);
    }
    int64_t lasted = (int64_t)rks_counters_time(process, latest);
    job->end_ns = RKS_MAX(job->end_ns, job->start_ns + RKS_MIN(lasted, INT64_MAX - job->start_ns));
    for (int layer = 0; layer < RKS_LAYERS; layer++)
        job->losses[layer] |= process->header.losses[layer];
    return RKS_OK;
}

static void note_gaps(rks_recorded_job *job)
{
    for (int layer = 0; layer < RKS_LAYERS; layer++) {
        if (job->losses[layer] & RKS_LOSS_FILES) job->gaps |= RKS_GAP_FILES;
        if (job->losses[layer] & RKS_LOSS_TRACE) job->gaps |= RKS_GAP_TRACE;
        if (job->losses[layer] & RKS_LOSS_SPACE) job->gaps |= RKS_GAP_SPACE;
    }
    if (job->damaged) job->gaps |= RKS_GAP_DAMAGE;
    if (job->missing_ranks > 0) job->gaps |= RKS_GAP_RANKS;
}

rks_status rks_recorded_job_gather(rks_recorded_job *job, rks_error *err)
{
    size_t count = job->processes.count;
    if (count) qsort(job->processes.items, count, sizeof(rks_counters), by_rank);
    int32_t present = 0;
    int32_t last_rank = -1;
    for (size_t i = 0; i < count; i++) {
        const rks_mapped_header *header = &job->processes.items[i].header;
        job->start_ns = RKS_MIN(job->start_ns, header->origin_ns);
        job->ranks = RKS_MAX(job->ranks, RKS_MAX(header->ranks, header->rank + 1));
        present += header->rank > last_rank;
        last_rank = RKS_MAX(last_rank, header->rank);
    }
    job->missing_ranks = job->ranks - present;
    job->ranks = RKS_MAX(job->ranks, 1);
    job->end_ns = RKS_MAX(job->end_ns, job->start_ns);

    /* Backwards throughout, as the lists run; then the files are turned round. */
    for (size_t i = count; i-- > 0;)
        RKS_TRY(gather_process(job, (uint32_t)i, err));
    note_gaps(job);
    rks_map_release(&job->by_id);
    for (size_t low = 0, high = job->files.count; low + 1 < high; low++) {
        rks_recorded_file swapped = job->files.items[--high];
        job->files.items[high] = job->files.items[low];
        job->files.items[low] = swapped;
    }
    return RKS_OK;
}

uint32_t rks_next_rank(const rks_recorded_job *job, uint32_t use)
{
    int32_t rank = rks_rank_of(rks_process_of(job, use));
    do
        use = job->uses.items[use].next;
    while (use != RKS_NONE && rks_rank_of(rks_process_of(job, use)) == rank);
    return use;
}

bool rks_is_minor_folder(const rks_recorded_job *job, const rks_recorded_file *file)
{
    enum { FEW_CALLS = 100, LITTLE_NS = 100000000 };
    uint64_t count = 0;
    uint64_t ns = 0;
    uint32_t use = file->first_use[RKS_LAYER_POSIX];
    for (int layer = RKS_LAYER_POSIX + 1; layer < RKS_LAYERS; layer++)
        if (file->first_use[layer] != RKS_NONE) return false;
    for (; use != RKS_NONE; use = job->uses.items[use].next) {
        const rks_mapped_file *folder = job->uses.items[use].file;
        const rks_mapped_calls *calls =
            RKS_BLOCK(rks_process_of(job, use), rks_mapped_calls, folder->extra);
        if (!calls || !(folder->flags & RKS_FILE_FOLDER) || folder->opens || folder->stats ||
            folder->rare)
            return false;
        for (int kind = 0; kind < RKS_SUPPLEMENT_CALLS; kind++)
            count += calls->kinds[kind].count;
        ns += folder->meta.total;
    }
    return count < FEW_CALLS && ns < LITTLE_NS;
}

void rks_recorded_job_release(rks_recorded_job *job)
{
    for (size_t i = 0; i < job->processes.count; i++)
        rks_counters_release(&job->processes.items[i]);
    free(job->processes.items);
    free(job->files.items);
    free(job->uses.items);
    free(job->accounts.items);
    free(job->session);
    rks_map_release(&job->by_id);
}
