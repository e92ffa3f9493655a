#include "analysis/fleet/digest.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Takes in a log's header and job data, which no other log shares. */
enum { FINGERPRINTED_BYTES = 16 << 10 };

bool rks_fleet_append(rks_fleet_bytes *bytes, const void *more, size_t size)
{
    if (!rks_array_reserve(bytes, size)) return false;
    if (size) memcpy(bytes->items + bytes->count, more, size);
    bytes->count += size;
    return true;
}

bool rks_fleet_append_text(rks_fleet_bytes *bytes, const char *text)
{
    return rks_fleet_append(bytes, text, strlen(text) + 1);
}

void rks_fleet_take(rks_cursor *in, void *into, size_t size)
{
    memcpy(into, in->at, size);
    in->at += size;
}

const char *rks_fleet_take_text(rks_cursor *in)
{
    const char *text = (const char *)in->at;
    in->at += strlen(text) + 1;
    return text;
}

static void keep_first_warning(void *user, const char *message)
{
    rks_fleet_reader *reader = user;
    if (reader->warning.status == RKS_OK)
        rks_error_set(&reader->warning, RKS_ERR_FORMAT, "%s", message);
}

rks_status rks_fleet_reader_open(rks_fleet_reader *reader, const rks_context *ctx,
                                 const rks_io_choices *choices, size_t most_files, rks_error *err)
{
    reader->choices = choices;
    reader->most_files = most_files;
    RKS_TRY(rks_context_copy(ctx, &reader->ctx, err));
    rks_context_on_warning(reader->ctx, keep_first_warning, reader);
    return rks_context_store(reader->ctx, "workers", "1", err);
}

/* One absurd counter must not make every sum over the store infinite. */
static double sane(double value)
{
    return value > 0 && value < 1e19 ? value : 0;
}

typedef struct ranked_file {
    rks_fleet_file row;
    const char *name;
} ranked_file;

static int slowest_first(const void *first, const void *second)
{
    const ranked_file *a = first, *b = second;
    if (a->row.seconds != b->row.seconds) return a->row.seconds > b->row.seconds ? -1 : 1;
    return a->row.layer != b->row.layer ? (int)a->row.layer - (int)b->row.layer
                                        : strcmp(a->name, b->name);
}

static size_t list_files(const rks_io_job *job, ranked_file *files)
{
    size_t count = 0;
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        if (!job->modules[rks_io_layer_modules[use->layer]].has_totals) continue;
        ranked_file *file = &files[count++];
        file->name = job->files.items[use->file].name;
        file->row.layer = use->layer;
        file->row.seconds = sane(use->slowest_seconds);
        for (int side = 0; side < 2; side++) {
            file->row.bytes[side] = sane(use->sums.bytes[side]);
            file->row.calls[side] = sane(use->sums.calls[side]);
        }
    }
    return count;
}

/* Where most of the I/O time went. NULL if memory is short. */
static const char *main_file_system(rks_io_job *job)
{
    double *seconds = rks_arena_alloc(&job->arena, job->mounts.texts.count + 1, sizeof *seconds);
    if (!seconds) return NULL;
    const char *busiest = "";
    double most = -1;
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        const rks_io_file *file = &job->files.items[use->file];
        if (!use->outermost || file->is_stream) continue;
        uint32_t mount = rks_names_find(&job->mounts, file->mount, strlen(file->mount));
        if (mount == RKS_NONE) continue;
        seconds[mount] += rks_io_all(use->sums.seconds);
        if (seconds[mount] <= most) continue;
        most = seconds[mount];
        busiest = file->mount;
    }
    return busiest;
}

static void summarise(const rks_io_job *job, const rks_io_diagnosis *diagnosis, rks_fleet_job *row)
{
    *row = (rks_fleet_job){
        .id = job->id,
        .uid = job->uid,
        .processes = job->processes,
        .start = job->start >= 1 ? floor(job->start) : NAN,
        .run_seconds = job->run_time,
        .io_seconds = sane(job->io_seconds),
        .lost_seconds = sane(diagnosis->lost_seconds),
        .bytes = {sane(job->outer_sums.bytes[RKS_IO_READ]),
                  sane(job->outer_sums.bytes[RKS_IO_WRITE])},
        .main_cause = rks_io_main_cause(diagnosis),
        .negligible = diagnosis->negligible,
        .partial = job->damaged,
    };
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const rks_io_finding *found = &diagnosis->findings[cause];
        row->findings[cause] =
            (struct rks_fleet_finding){found->listed, found->level, sane(found->seconds)};
    }
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        const rks_io_module *module = &job->modules[rks_io_layer_modules[layer]];
        row->partial |= module->region.incomplete;
        row->layers[layer] = (struct rks_fleet_layer){
            module->has_totals, module->region.incomplete, sane(module->totals.time),
            module->totals.bytes, module->totals.files[RKS_DARSHAN_ALL_FILES].count};
    }
}

static bool append_job(rks_fleet_bytes *out, rks_io_job *job, const rks_io_diagnosis *diagnosis,
                       size_t most_files)
{
    ranked_file *files = rks_arena_alloc(&job->arena, job->uses.count + 1, sizeof *files);
    const char *file_system = main_file_system(job);
    if (!files || !file_system) return false;
    size_t count = list_files(job, files);
    if (count > most_files) qsort(files, count, sizeof *files, slowest_first);
    rks_fleet_job row;
    summarise(job, diagnosis, &row);
    row.files = RKS_MIN(count, most_files);
    row.files_left_out = count - row.files;
    bool fits = rks_fleet_append(out, &row, sizeof row) &&
                rks_fleet_append_text(out, job->command) &&
                rks_fleet_append_text(out, job->program) && rks_fleet_append_text(out, file_system);
    for (size_t i = 0; i < row.files && fits; i++)
        fits = rks_fleet_append(out, &files[i].row, sizeof files[i].row) &&
               rks_fleet_append_text(out, files[i].name);
    return fits;
}

static rks_fleet_outcome look_at(const char *path, rks_fleet_stamp known, rks_fleet_log *log)
{
    struct stat file;
    if (stat(path, &file) != 0) return errno == EACCES ? RKS_FLEET_FORBIDDEN : RKS_FLEET_SOUND;
    uint64_t modified = (uint64_t)file.st_mtim.tv_sec * 1000000000 + (uint64_t)file.st_mtim.tv_nsec;
    log->stamp = (rks_fleet_stamp){file.st_size, (int64_t)modified};
    if (known.size == log->stamp.size && known.modified_ns == log->stamp.modified_ns)
        return RKS_FLEET_KNOWN;
    /* Any other trouble is for the log's reader to put into words. */
    if (!S_ISREG(file.st_mode)) return RKS_FLEET_SOUND;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return errno == EACCES ? RKS_FLEET_FORBIDDEN : RKS_FLEET_SOUND;
    uint8_t head[FINGERPRINTED_BYTES];
    ssize_t size = read(fd, head, sizeof head);
    close(fd);
    if (size > 0)
        log->fingerprint = XXH3_64bits_withSeed(head, (size_t)size, (uint64_t)file.st_size);
    return RKS_FLEET_SOUND;
}

static const char *without_path(const char *message, const char *path)
{
    size_t length = strlen(path);
    bool named = strncmp(message, path, length) == 0 && strncmp(message + length, ": ", 2) == 0;
    return named ? message + length + 2 : message;
}

rks_status rks_fleet_digest(rks_fleet_reader *reader, const char *path, rks_fleet_stamp known,
                            rks_fleet_bytes *out, rks_error *err)
{
    rks_fleet_log log = {.stamp = {-1, 0}};
    rks_io_job job = {0};
    rks_io_diagnosis diagnosis;
    rks_error failure = {0};
    const char *problem = "";
    reader->warning.status = RKS_OK;
    reader->lacked_memory = false;
    log.outcome = look_at(path, known, &log);
    if (log.outcome == RKS_FLEET_SOUND) {
        rks_status status = rks_io_job_load(reader->ctx, reader->choices, &path, 1, &job, &failure);
        if (status == RKS_OK)
            status = rks_io_diagnose(&job, &reader->choices->thresholds, &diagnosis, &failure);
        if (status == RKS_ERR_MEMORY || status == RKS_ERR_CANCELLED) {
            rks_io_job_release(&job);
            if (status == RKS_ERR_MEMORY) rks_error_prefix(&failure, "%s", path);
            if (err) *err = failure;
            return status;
        }
        reader->lacked_memory = status == RKS_ERR_LIMIT;
        /* The file system may do better next time, and --memory may be higher. */
        if (status == RKS_ERR_IO || status == RKS_ERR_LIMIT) log.stamp.size = -1;
        if (status != RKS_OK) {
            log.outcome = RKS_FLEET_BAD;
            problem = failure.message;
        } else if (job.damaged) {
            log.outcome = RKS_FLEET_DAMAGED;
            problem = reader->warning.status == RKS_OK ? "is damaged" : reader->warning.message;
        }
    }
    bool fits =
        rks_fleet_append(out, &log, sizeof log) && rks_fleet_append_text(out, path) &&
        rks_fleet_append_text(out, without_path(problem, path)) &&
        (log.outcome > RKS_FLEET_DAMAGED || append_job(out, &job, &diagnosis, reader->most_files));
    rks_io_job_release(&job);
    return fits ? RKS_OK : rks_fail_memory(err);
}
