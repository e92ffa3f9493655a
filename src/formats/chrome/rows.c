/* Puts the rows of all files in order, and makes them locations.
 *
 * A rank's threads come first, the main one leading, then the rows that are only shown, then each
 * GPU with its streams. The same row in successive files of a rank is one location. A rank without
 * a file gets an empty location, so that the others keep their numbers. */
#include "formats/chrome/run.h"

#include "trace/define.h"
#include "trace/gpu.h"
#include <ctype.h>
#include <stdlib.h>

static const char *const track_names[RKS_TRACKS] = {
    [RKS_TRACK_CALLS] = "",
    [RKS_TRACK_PYTHON] = "Python of ",
    [RKS_TRACK_GLOO] = "gloo on ",
    [RKS_TRACK_GLOO_CALLS] = "operators of gloo on ",
    [RKS_TRACK_ASYNC] = "asynchronous spans",
    [RKS_TRACK_PROFILER] = "profiler on ",
    [RKS_TRACK_STREAM] = "",
    [RKS_TRACK_GPU_ANNOTATIONS] = "annotations of ",
    [RKS_TRACK_GPU_SYNC] = "waits of ",
    [RKS_TRACK_COUNTERS] = "counters",
};

static int section_of(const rks_chrome_row *row)
{
    if (row->track == RKS_TRACK_CALLS) return 0;
    return row->track == RKS_TRACK_COUNTERS ? 3 : rks_chrome_is_on_gpu(row->track) ? 2 : 1;
}

static bool is_same_row(const rks_chrome_row *a, const rks_chrome_row *b)
{
    return a->rank == b->rank && a->thread_key == b->thread_key && a->track == b->track;
}

static int by_location(const void *left, const void *right, void *run)
{
    const rks_chrome_row *a = *(rks_chrome_row *const *)left, *b = *(rks_chrome_row *const *)right;
    const rks_chrome_file *files = ((const rks_chrome_run *)run)->files;
    RKS_RETURN_ORDER(a->rank, b->rank);
    RKS_RETURN_ORDER(section_of(a), section_of(b));
    RKS_RETURN_ORDER(a->thread, b->thread);
    RKS_RETURN_ORDER(strverscmp(a->pid, b->pid), 0);
    RKS_RETURN_ORDER(a->track, b->track);
    RKS_RETURN_ORDER(strverscmp(a->tid, b->tid), 0);
    RKS_RETURN_ORDER(a->thread_key, b->thread_key);
    RKS_RETURN_ORDER(files[a->file].first + files[a->file].base,
                     files[b->file].first + files[b->file].base);
    RKS_RETURN_ORDER(a->file, b->file);
    return 0;
}

/* The main thread runs the steps, or else has the id of its process, or else does most. */
static bool leads(const rks_chrome_row *a, const rks_chrome_row *b)
{
    if (a->has_steps != b->has_steps) return a->has_steps;
    bool a_is_first = strcmp(a->pid, a->tid) == 0, b_is_first = strcmp(b->pid, b->tid) == 0;
    return a_is_first != b_is_first ? a_is_first : !a_is_first && a->spans > b->spans;
}

static void mark_main_thread(rks_chrome_row **rows, size_t count)
{
    const rks_chrome_row *main = rows[0];
    for (size_t at = 0; at < count && rows[at]->track == RKS_TRACK_CALLS; at++)
        if (leads(rows[at], main)) main = rows[at];
    for (size_t at = 0; at < count; at++)
        rows[at]->thread = rows[at]->track == RKS_TRACK_CALLS && !is_same_row(rows[at], main);
}

static rks_status check_windows(const rks_chrome_run *run, const rks_chrome_row *earlier,
                                const rks_chrome_row *later, rks_error *err)
{
    const rks_chrome_file *a = &run->files[earlier->file], *b = &run->files[later->file];
    if (a->last + a->base <= b->first + b->base) return RKS_OK;
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s and %s: both hold rank %u at the same time; name only one of them", a->path,
                    b->path, later->rank);
}

/* The profiler gives each file a new name, so a job that is run again adds its files to the old
 * ones. `rows` are one rank's, with the main thread first. */
static rks_status check_one_run(const rks_chrome_run *run, rks_chrome_row *const *rows,
                                size_t count, rks_error *err)
{
    for (size_t at = 1; at < count; at++)
        if (rows[at]->has_steps && rows[at]->file != rows[0]->file &&
            rows[at]->process_key != rows[0]->process_key)
            return rks_fail(err, RKS_ERR_FORMAT,
                            "%s and %s: are rank %u of two different runs; name the files of one "
                            "run, or move each run into a folder of its own",
                            run->files[rows[0]->file].path, run->files[rows[at]->file].path,
                            rows[0]->rank);
    return RKS_OK;
}

rks_status rks_chrome_order_rows(rks_chrome_run *run, rks_error *err)
{
    rks_chrome_row **rows = run->rows.items;
    qsort_r((void *)rows, run->rows.count, sizeof *rows, by_location, run);
    for (size_t first = 0, end = 0; first < run->rows.count; first = end) {
        while (end < run->rows.count && rows[end]->rank == rows[first]->rank)
            end++;
        mark_main_thread(rows + first, end - first);
        qsort_r((void *)(rows + first), end - first, sizeof *rows, by_location, run);
        RKS_TRY(check_one_run(run, rows + first, end - first, err));
        for (size_t at = first + 1; at < end; at++) {
            bool continues = is_same_row(rows[at - 1], rows[at]);
            if (continues) RKS_TRY(check_windows(run, rows[at - 1], rows[at], err));
            rows[at]->thread = rows[at - 1]->thread + !continues;
        }
    }
    return RKS_OK;
}

typedef struct definer {
    rks_chrome_run *run;
    rks_defs *defs;
    rks_names hosts;
    uint32_t *main_locations; /* by rank */
    uint32_t node;
    uint32_t process;
    const char *device; /* the pid of the GPU that was defined last, or NULL */
    uint32_t device_process;
} definer;

/* Notes that memory ran short, and gives a text all the same. */
static const char *checked(definer *d, const char *text)
{
    d->defs->out_of_memory |= !text;
    return text ? text : "";
}

static uint32_t add_location(definer *d, const char *name, OTF2_LocationType type, uint32_t process,
                             rks_spool *spool)
{
    uint32_t location = rks_define_location(d->defs, name, type, process, spool->events);
    if (rks_array_push(&d->run->spools.by_location, *spool))
        *spool = (rks_spool){0};
    else
        d->defs->out_of_memory = true;
    return location;
}

static uint32_t define_host(definer *d, const char *host)
{
    if (!host) return 0;
    size_t known = d->hosts.texts.count;
    uint32_t index = rks_names_add(&d->hosts, host, strlen(host));
    d->defs->out_of_memory |= index == RKS_NONE;
    if (index == known) rks_define_node(d->defs, host, "node", 0);
    return index + 1;
}

/* `row` is the rank's first, or NULL if it has no file. */
static void define_rank(definer *d, uint32_t rank, const rks_chrome_row *row)
{
    rks_chrome_run *run = d->run;
    const char *name = rks_arena_printf(&run->arena, "rank %u", rank);
    if (row && run->file_count == 1 && run->present_ranks > 1) {
        const char *given = rks_chrome_label_of(run->files, row->process_key).name;
        name = given ? given : rks_arena_printf(&run->arena, "process %s", row->pid);
    }
    d->node = define_host(d, row ? run->files[row->file].host : NULL);
    d->process = rks_define_process(d->defs, checked(d, name), d->node);
    d->device = NULL;
    d->main_locations[rank] = (uint32_t)run->spools.by_location.count;
    if (row && row->track == RKS_TRACK_CALLS) return;
    uint32_t location = add_location(d, row ? "host (not recorded)" : "no file",
                                     OTF2_LOCATION_TYPE_CPU_THREAD, d->process, &(rks_spool){0});
    if (!row) rks_define_location_flag(d->defs, location, RKS_PROPERTY_ABSENT);
}

static uint32_t define_device(definer *d, const char *pid)
{
    if (d->device && strcmp(d->device, pid) == 0) return d->device_process;
    const char *name = checked(d, rks_arena_printf(&d->run->arena, "GPU %s", pid));
    const uint64_t fields[] = {rks_define_string(d->defs, name),
                               OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, d->node, d->process};
    d->device = pid;
    return d->device_process = rks_define(d->defs, RKS_DEF_LOCATION_GROUP, fields);
}

static const char *name_row(definer *d, const rks_chrome_row *row, size_t lane)
{
    rks_arena *arena = &d->run->arena;
    const char *name = rks_chrome_label_of(&d->run->files[row->file], row->thread_key).name;
    bool on_gpu = rks_chrome_is_on_gpu(row->track);
    if (row->track == RKS_TRACK_COUNTERS || row->track == RKS_TRACK_ASYNC) name = "";
    if (!name || (*name && strcmp(name, row->tid) == 0))
        name = isalpha((unsigned char)*row->tid)
                   ? row->tid
                   : checked(d, rks_arena_printf(arena, "%s%s%s", on_gpu ? "stream" : "thread",
                                                 *row->tid ? " " : "", row->tid));
    name = checked(d, rks_arena_printf(arena, "%s%s", track_names[row->track], name));
    if (on_gpu) name = checked(d, rks_arena_printf(arena, "GPU %s %s", row->pid, name));
    return lane ? checked(d, rks_arena_printf(arena, "%s (%zu)", name, lane + 1)) : name;
}

/* Nothing is known of the time between two windows. */
static rks_status append_window(definer *d, rks_spool *whole, const rks_chrome_file *previous,
                                const rks_chrome_file *file, rks_spool *window, rks_error *err)
{
    rks_chrome_run *run = d->run;
    rks_store *store = run->spools.store;
    if (previous) {
        const uint64_t off = OTF2_MEASUREMENT_OFF, on = OTF2_MEASUREMENT_ON;
        RKS_TRY(rks_spool_put(whole, store, RKS_EVENT_MEASUREMENT_ON_OFF,
                              rks_chrome_tick(run, previous, previous->last), &off, NULL, 0, err));
        RKS_TRY(rks_spool_put(whole, store, RKS_EVENT_MEASUREMENT_ON_OFF,
                              rks_chrome_tick(run, file, file->first), &on, NULL, 0, err));
        RKS_TRY(rks_spool_finish(whole, store, err));
    }
    return rks_spool_append(whole, window) ? RKS_OK : rks_fail_memory(err);
}

/* `rows` are the same row in successive files. */
static rks_status define_lane(definer *d, rks_chrome_row **rows, size_t count, size_t lane,
                              rks_error *err)
{
    rks_spool whole = {0};
    const rks_chrome_file *previous = NULL;
    rks_status status = RKS_OK;
    for (size_t at = 0; status == RKS_OK && at < count; at++) {
        if (lane >= rows[at]->lanes.count) continue;
        const rks_chrome_file *file = &d->run->files[rows[at]->file];
        status = append_window(d, &whole, previous, file, &rows[at]->lanes.items[lane], err);
        previous = file;
    }
    rks_chrome_track track = rows[0]->track;
    bool on_gpu = rks_chrome_is_on_gpu(track);
    OTF2_LocationType type = on_gpu                        ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                             : track == RKS_TRACK_COUNTERS ? OTF2_LOCATION_TYPE_METRIC
                                                           : OTF2_LOCATION_TYPE_CPU_THREAD;
    uint32_t process = on_gpu ? define_device(d, rows[0]->pid) : d->process;
    uint32_t location = add_location(d, name_row(d, rows[0], lane), type, process, &whole);
    if (track != RKS_TRACK_CALLS && track != RKS_TRACK_STREAM && track != RKS_TRACK_COUNTERS)
        rks_define_location_flag(d->defs, location, RKS_PROPERTY_ASIDE);
    rks_spool_release(&whole);
    return status;
}

static rks_status define_locations(definer *d, rks_error *err)
{
    rks_chrome_row **rows = d->run->rows.items;
    size_t count = d->run->rows.count;
    uint32_t rank = 0;
    rks_define_node(d->defs, "machine", "machine", RKS_NONE);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t lanes = 1;
        for (; end < count && is_same_row(rows[first], rows[end]); end++)
            lanes = RKS_MAX(lanes, rows[end]->lanes.count);
        for (; rank <= rows[first]->rank; rank++)
            define_rank(d, rank, rank == rows[first]->rank ? rows[first] : NULL);
        for (size_t lane = 0; lane < lanes; lane++)
            RKS_TRY(define_lane(d, rows + first, end - first, lane, err));
    }
    return RKS_OK;
}

/* An MPI trace that went through our own export is still one. */
static bool calls_mpi(const rks_chrome_run *run)
{
    for (uint32_t name = 0; name < run->names.all.texts.count; name++)
        if (rks_chrome_name_class(&run->names, name) == RKS_CLASS_PLAIN &&
            rks_roles[rks_role_of_name(rks_chrome_text(&run->names, name))].properties & RKS_IS_MPI)
            return true;
    return false;
}

rks_status rks_chrome_define_rows(rks_chrome_run *run, rks_error *err)
{
    definer d = {run, run->defs,
                 .main_locations = rks_arena_alloc(&run->arena, run->rank_count, sizeof(uint32_t))};
    rks_status status = d.main_locations ? define_locations(&d, err) : rks_fail_memory(err);
    rks_names_release(&d.hosts);
    RKS_TRY(status);
    /* The model has ranks only in MPI's world. Other processes of one file go by their names. */
    bool are_ranks = run->file_count > 1 || run->present_ranks == 1 || calls_mpi(run);
    OTF2_Paradigm paradigm = are_ranks ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER;
    rks_define_world(run->defs, paradigm, d.main_locations, run->rank_count);
    for (const rks_chrome_group *group = run->groups.items;
         group && group < run->groups.items + run->groups.count; group++)
        rks_define_comm(run->defs, group->name, paradigm, group->members, group->size);
    return RKS_OK;
}
