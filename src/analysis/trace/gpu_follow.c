/* Walks through each rank's time with its host threads and GPUs side by side.
 *
 * If a GPU idles although an earlier call has launched work, the host is not to blame. Otherwise it
 * is late, and the moment is charged to what the launching thread is doing. If that is ordinary
 * code, it would have been done in advance had the host not waited for the GPU before. So as much
 * idleness as the host last spent waiting is charged to that synchronisation:
 *
 *     host    [ launch ][ item() waits 3 ][ prepare 5           ][ launch ]
 *     GPU       [ kernel                 ][ idle: sync 3 ][ host 2 ][ kernel ]
 *
 * A GPU sets the rank's pace while more work is queued for it or the host waits for it. At other
 * times the host does. */
#include "analysis/trace/gpu_steps.h"
#include <stdlib.h>

enum { LONG_GAPS_PER_SECOND = 1000 };

/* What a call path of the host means for a GPU. */
typedef enum host_state {
    WORKS,
    LAUNCHES,
    COPIES,
    WAITS,
    LOADS,
    COMMUNICATES,
    SETS_UP,
    UNRECORDED
} host_state;

typedef struct activity {
    uint32_t path;
    uint32_t location;
} activity;

typedef struct device {
    uint32_t number;
    uint64_t first; /* operation, and the end of the last */
    uint64_t last;
    uint64_t until[RKS_WORK_CLASSES];
    activity running[RKS_WORK_CLASSES];
    uint64_t queued;
    uint64_t being_launched; /* of those, by the call that `launching_thread` is still in */
    uint64_t figures[RKS_DEVICE_FIGURES];
    uint64_t lead_lost;             /* by the host's last synchronisation, and not charged yet */
    uint64_t gap[RKS_IDLE_REASONS]; /* the parts of the idle gap in hand */
    uint64_t gap_begin;
} device;

typedef struct follower {
    rks_work *work;
    unsigned worker;
    const uint8_t *states; /* by path */
    rks_sums *sums;
    rks_scope window;

    uint32_t location; /* that stands for the GPUs */
    uint64_t now;
    RKS_ARRAY(device) devices;
    RKS_ARRAY(uint32_t) device_of_thread; /* by position in the rank */
    RKS_ARRAY(uint32_t) path_of_thread;
    uint32_t active_thread;
    uint32_t launching_thread;
    uint32_t sync_path;
    uint32_t step;
    uint64_t step_end;
    uint64_t communicated_until; /* by what this step has launched */
    struct rks_gap longest[RKS_IDLE_REASONS];
    uint32_t label; /* of the timeline's segment in hand */
    uint64_t label_since;
    rks_timeline_writer timeline;
    struct places {
        uint32_t pace_setter;
        uint32_t nccl_stream;
        uint64_t since;
    } places; /* likewise */
    rks_timeline_writer place_line;
} follower;

static host_state state_of(const rks_region *region, host_state outer)
{
    if (region->role == RKS_ROLE_MEASUREMENT_OFF) return UNRECORDED;
    if (outer >= LOADS) return outer;
    if (region->role == RKS_ROLE_DATA_LOADER) return LOADS;
    if (rks_region_has(region, RKS_IS_STARTUP | RKS_IS_TRACER)) return SETS_UP;
    if (rks_region_has(region, RKS_IS_MPI | RKS_IS_SHMEM | RKS_IS_GROUP_CALL)) return COMMUNICATES;
    if (region->role == RKS_ROLE_GPU_SYNC) return WAITS;
    if (region->role == RKS_ROLE_GPU_COPY_CALL) return COPIES;
    return region->role == RKS_ROLE_GPU_LAUNCH ? LAUNCHES : outer;
}

static bool is_busy(const device *gpu, uint64_t now)
{
    return gpu->until[RKS_WORK_COMPUTE] > now || gpu->until[RKS_WORK_NCCL] > now ||
           gpu->until[RKS_WORK_COPY] > now;
}

static bool is_long(const follower *f, uint64_t ticks)
{
    return ticks >= f->work->defs->ticks_per_second / LONG_GAPS_PER_SECOND;
}

static void charge(follower *f, device *gpu, rks_idle_reason reason, uint32_t path, uint64_t ticks)
{
    if (!ticks) return;
    gpu->gap[reason] += ticks;
    rks_sum_for(f->sums, f->location, RKS_SUM_GPU_IDLE, path, (uint8_t)reason)->amount += ticks;
}

static rks_idle_reason reason_for(const device *gpu, host_state host, bool other_is_busy,
                                  bool lasts)
{
    if (host == SETS_UP) return RKS_IDLE_SETUP;
    if ((host == WAITS || host == COPIES) && other_is_busy) return RKS_IDLE_DEVICE;
    if (gpu->queued > gpu->being_launched) return RKS_IDLE_QUEUED;
    if (host == COPIES) return RKS_IDLE_COPY;
    /* With nothing to wait for, a call returns at once, unless a library starts up inside it. */
    if (host == WAITS && !gpu->queued) return lasts ? RKS_IDLE_SETUP : RKS_IDLE_SYNC;
    if (gpu->queued && host != LAUNCHES) return RKS_IDLE_QUEUED;
    return host == LOADS ? RKS_IDLE_LOADER : host == COMMUNICATES ? RKS_IDLE_RANKS : RKS_IDLE_HOST;
}

static void pass_idle(follower *f, device *gpu, uint32_t path, bool other_is_busy, uint64_t ticks)
{
    rks_idle_reason reason = reason_for(gpu, f->states[path], other_is_busy, is_long(f, ticks));
    /* Work that stays queued while another GPU runs is taken to need that GPU's result. */
    if (reason == RKS_IDLE_QUEUED && other_is_busy && is_long(f, gpu->gap[reason] + ticks))
        reason = RKS_IDLE_DEVICE;
    uint64_t hidden = RKS_MIN(ticks, gpu->lead_lost);
    uint64_t after_sync = reason == RKS_IDLE_HOST ? hidden : 0;
    gpu->lead_lost -= hidden;
    charge(f, gpu, RKS_IDLE_SYNC, f->sync_path, after_sync);
    charge(f, gpu, reason, path, ticks - after_sync);
    gpu->figures[RKS_DEVICE_IDLE] += ticks;
    if (f->now < f->step_end)
        rks_sum_for(f->sums, f->location, RKS_SUM_STEP, f->step, RKS_STEP_IDLE)->amount += ticks;
}

static void end_gap(follower *f, device *gpu)
{
    for (rks_idle_reason reason = 0; reason < RKS_IDLE_REASONS; reason++) {
        uint64_t ticks = gpu->gap[reason];
        if (!ticks) continue;
        rks_sum *sum = rks_sum_for(f->sums, f->location, RKS_SUM_GPU_GAPS, 0, (uint8_t)reason);
        sum->amount += ticks;
        sum->transfers++;
        if (is_long(f, ticks)) sum->bytes += ticks;
        if (ticks > f->longest[reason].length)
            f->longest[reason] = (struct rks_gap){gpu->gap_begin, ticks};
        gpu->gap[reason] = 0;
    }
}

static void pass_busy(follower *f, device *gpu, bool is_alone, uint64_t ticks)
{
    const rks_study *study = f->work->study;
    bool computes = gpu->until[RKS_WORK_COMPUTE] > f->now;
    bool communicates = gpu->until[RKS_WORK_NCCL] > f->now;
    if (computes) gpu->figures[RKS_DEVICE_COMPUTE] += ticks;
    if (communicates) gpu->figures[RKS_DEVICE_COMMUNICATION] += ticks;
    if (communicates && !computes) gpu->figures[RKS_DEVICE_EXPOSED] += ticks;
    if (is_alone) gpu->figures[RKS_DEVICE_ALONE] += ticks;
    if (computes || communicates) return;
    gpu->figures[RKS_DEVICE_COPIES] += ticks;
    uint32_t region = study->profile.tree.paths.items[gpu->running[RKS_WORK_COPY].path].region;
    if (rks_region_at(study->defs, region)->role == RKS_ROLE_GPU_PAGEABLE_COPY)
        gpu->figures[RKS_DEVICE_EXPOSED_PAGEABLE] += ticks;
}

static activity pace_setter(const follower *f, uint32_t host_path)
{
    host_state host = f->states[host_path];
    bool host_waits = host == WAITS || host == COPIES || host_path == RKS_ROOT_PATH;
    for (rks_work_class class = 0; class < RKS_WORK_CLASSES; class ++)
        for (const device *gpu = f->devices.items; gpu < f->devices.items + f->devices.count; gpu++)
            if (gpu->until[class] > f->now && gpu->running[class].path != RKS_ROOT_PATH &&
                (gpu->queued || host_waits))
                return gpu->running[class];
    const rks_defs *defs = f->work->defs;
    const rks_rank *rank = &defs->ranks[defs->locations[f->location].rank];
    return (activity){host_path, rank->locations[f->active_thread]};
}

static void set_places(follower *f, uint32_t location)
{
    struct places next = {location, f->location, f->now};
    for (const device *gpu = f->devices.items; gpu < f->devices.items + f->devices.count; gpu++)
        if (gpu->until[RKS_WORK_NCCL] > f->now)
            next.nccl_stream = gpu->running[RKS_WORK_NCCL].location;
    if (next.pace_setter == f->places.pace_setter && next.nccl_stream == f->places.nccl_stream)
        return;
    if (f->now > f->places.since) {
        rks_timeline_add(&f->place_line, f->places.pace_setter, f->now - f->places.since);
        rks_timeline_add_word(&f->place_line, f->places.nccl_stream);
    }
    f->places = next;
}

static void set_label(follower *f, uint32_t label)
{
    if (label == f->label) return;
    if (f->now > f->label_since) rks_timeline_add(&f->timeline, f->label, f->now - f->label_since);
    f->label = label;
    f->label_since = f->now;
}

/* Nothing changes before `time`. */
static void pass(follower *f, uint64_t time)
{
    uint32_t path = f->path_of_thread.items[f->active_thread];
    host_state host = f->states[path];
    uint64_t ticks = host == UNRECORDED ? 0 : rks_scope_overlap(&f->window, f->now, time);
    device *end = f->devices.items + f->devices.count;
    size_t busy = 0;
    for (const device *gpu = f->devices.items; gpu < end; gpu++)
        busy += is_busy(gpu, f->now);
    for (device *gpu = f->devices.items; ticks && gpu < end; gpu++) {
        if (f->now < gpu->first || f->now >= gpu->last) continue;
        gpu->figures[RKS_DEVICE_SPAN] += ticks;
        if (!is_busy(gpu, f->now)) {
            pass_idle(f, gpu, path, busy > 0, ticks);
            continue;
        }
        pass_busy(f, gpu, busy == 1, ticks);
        if (host != WAITS && host != COPIES) {
            /* A host that runs ahead of the GPU again has made up for its wait. */
            if (gpu->queued > 1) gpu->lead_lost = 0;
            continue;
        }
        gpu->lead_lost += ticks;
        f->sync_path = path;
    }
    activity pace = pace_setter(f, path);
    set_label(f, pace.path);
    if (f->work->gpu_places) set_places(f, pace.location);
    f->now = time;
}

static void advance(follower *f, uint64_t time)
{
    while (f->now < time) {
        uint64_t next = time;
        for (const device *gpu = f->devices.items; gpu < f->devices.items + f->devices.count; gpu++)
            for (rks_work_class class = 0; class < RKS_WORK_CLASSES; class ++)
                if (gpu->until[class] > f->now) next = RKS_MIN(next, gpu->until[class]);
        pass(f, next);
    }
}

/* The main thread rests while another launches, as PyTorch's does during the backward pass. */
static void take_host(follower *f, const rks_gpu_record *record)
{
    uint32_t thread = f->work->defs->locations[record->location].thread;
    f->path_of_thread.items[thread] = (uint32_t)record->path;
    for (size_t at = 0; thread == f->launching_thread && at < f->devices.count; at++)
        f->devices.items[at].being_launched = 0;
    if (record->path != RKS_ROOT_PATH)
        f->active_thread = thread;
    else if (thread == f->active_thread)
        f->active_thread = 0;
}

static device *device_of(const follower *f, const rks_gpu_record *record)
{
    return &f->devices.items[f->device_of_thread
                                 .items[f->work->defs->locations[record->location].thread]];
}

static void add_work(follower *f, rks_measure measure, uint32_t path, const rks_gpu_record *record,
                     uint64_t begin)
{
    if (!rks_window_holds(&f->window, begin, begin + record->length)) return;
    rks_sum *sum = rks_sum_for(f->sums, f->location, measure, path, 0);
    sum->amount += rks_scope_overlap(&f->window, begin, begin + record->length);
    sum->transfers++;
    sum->bytes += record->bytes;
}

static void take_launch(follower *f, const rks_gpu_record *record)
{
    device_of(f, record)->queued++;
    uint64_t begin = record->time + record->lead;
    uint8_t class = (uint8_t)rks_work_class_of(f->work->study, (uint32_t)record->path);
    if (class == RKS_WORK_NCCL)
        f->communicated_until = RKS_MAX(f->communicated_until, begin + record->length);
    if (record->subject == RKS_NONE) return;
    device_of(f, record)->being_launched++;
    f->launching_thread = f->work->defs->locations[record->subject].thread;
    uint32_t path = f->path_of_thread.items[f->launching_thread];
    add_work(f, RKS_SUM_GPU_LAUNCHED, path, record, begin);
    uint64_t ticks = rks_scope_overlap(&f->window, begin, begin + record->length);
    if (ticks && record->time < f->step_end)
        rks_sum_for(f->sums, f->location, RKS_SUM_STEP, f->step, class)->amount += ticks;
}

static void take_operation(follower *f, const rks_gpu_record *record)
{
    device *gpu = device_of(f, record);
    rks_work_class class = rks_work_class_of(f->work->study, (uint32_t)record->path);
    uint64_t end = record->time + record->length;
    gpu->queued -= gpu->queued > 0;
    gpu->being_launched = RKS_MIN(gpu->being_launched, gpu->queued);
    end_gap(f, gpu);
    gpu->gap_begin = RKS_MAX(gpu->gap_begin, end);
    gpu->figures[RKS_DEVICE_OPERATIONS] += rks_window_holds(&f->window, record->time, end);
    add_work(f, RKS_SUM_GPU_WORK, (uint32_t)record->path, record, record->time);
    if (end <= gpu->until[class]) return;
    gpu->until[class] = end;
    gpu->running[class] = (activity){(uint32_t)record->path, (uint32_t)record->location};
}

/* While one collective runs, a rank that was on time gets ahead with the work for the next. Only
 * the last of a step finds all ranks at the same place, so they are compared from its end on. */
static void take_step(follower *f, const rks_gpu_record *record)
{
    const rks_contact contact = {f->communicated_until, RKS_CONTACT_RANKS};
    if (f->communicated_until)
        rks_shuffle_put(f->work->contacts, f->worker, f->location, (const uint64_t *)&contact,
                        RKS_SHUFFLE_KEY);
    f->communicated_until = 0;
    f->step = (uint32_t)record->subject;
    f->step_end = record->time + record->length;
}

static bool add_stream(follower *f, uint32_t stream)
{
    const rks_location_sums *sums = &f->work->study->locations[stream];
    uint32_t number = rks_stream_device(f->work->defs, stream);
    size_t at = 0;
    while (at < f->devices.count && f->devices.items[at].number != number)
        at++;
    if (at == f->devices.count && !rks_array_push(&f->devices, (device){number, UINT64_MAX}))
        return false;
    device *gpu = &f->devices.items[at];
    gpu->first = RKS_MIN(gpu->first, sums->first_operation);
    gpu->last = RKS_MAX(gpu->last, sums->last_operation);
    f->device_of_thread.items[f->work->defs->locations[stream].thread] = (uint32_t)at;
    return true;
}

static bool start_rank(follower *f, uint32_t location)
{
    const rks_study *study = f->work->study;
    const rks_rank *rank = &study->defs->ranks[study->defs->locations[location].rank];
    if (!rks_array_reserve(&f->device_of_thread, rank->location_count) ||
        !rks_array_reserve(&f->path_of_thread, rank->location_count))
        return false;
    f->location = location;
    f->window = rks_scope_has(&study->scope, study->defs, location)
                    ? study->scope
                    : (rks_scope){.begin = UINT64_MAX};
    f->now = f->label_since = study->locations[location].first;
    f->devices.count = f->step_end = f->communicated_until = 0;
    f->active_thread = f->launching_thread = 0;
    f->label = f->sync_path = RKS_ROOT_PATH;
    memset(f->longest, 0, sizeof f->longest);
    rks_timeline_begin(&f->timeline, f->work->timelines, location);
    f->places = (struct places){location, location, f->now};
    if (f->work->gpu_places) rks_timeline_begin(&f->place_line, f->work->gpu_places, location);
    for (uint32_t thread = 0; thread < rank->location_count; thread++) {
        f->path_of_thread.items[thread] = RKS_ROOT_PATH;
        if (study->locations[rank->locations[thread]].operations &&
            !add_stream(f, rank->locations[thread]))
            return false;
    }
    return true;
}

static rks_status finish_rank(follower *f, rks_error *err)
{
    const rks_location_sums *sums = &f->work->study->locations[f->location];
    advance(f, sums->last);
    set_label(f, RKS_NONE);
    for (const device *gpu = f->devices.items; gpu < f->devices.items + f->devices.count; gpu++)
        for (uint8_t figure = 0; f->window.begin != UINT64_MAX && figure < RKS_DEVICE_FIGURES;
             figure++)
            rks_sum_for(f->sums, f->location, RKS_SUM_DEVICE, gpu->number, figure)->amount +=
                gpu->figures[figure];
    for (rks_idle_reason reason = 0; reason < RKS_IDLE_REASONS; reason++) {
        rks_sum *sum = rks_sum_for(f->sums, f->location, RKS_SUM_GPU_GAPS, 1, (uint8_t)reason);
        sum->amount += f->longest[reason].length;
        sum->transfers += f->longest[reason].begin;
    }
    RKS_TRY(rks_timeline_end(&f->timeline, sums->first, err));
    if (!f->work->gpu_places) return RKS_OK;
    set_places(f, RKS_NONE);
    return rks_timeline_end(&f->place_line, sums->first, err);
}

typedef struct pursuit {
    rks_work *work;
    rks_shuffle *by_rank;
    follower *followers;
} pursuit;

static rks_status follow_part(void *job, size_t part, unsigned worker, rks_error *err)
{
    const pursuit *all = job;
    follower *f = &all->followers[worker];
    rks_shuffled *next = rks_shuffle_read(all->by_rank, worker, part);
    const rks_gpu_record *record = RKS_RECORD(rks_gpu_record, next);
    while (next->bucket != RKS_SHUFFLE_END) {
        if (!start_rank(f, next->bucket)) return rks_fail_memory(err);
        for (; next->bucket == f->location; rks_shuffle_next(next)) {
            advance(f, RKS_MIN(record->time, f->work->study->locations[f->location].last));
            switch ((rks_gpu_record_kind)record->kind) {
            case RKS_GPU_HOST: take_host(f, record); break;
            case RKS_GPU_STEP: take_step(f, record); break;
            case RKS_GPU_LAUNCH: take_launch(f, record); break;
            case RKS_GPU_OPERATION: take_operation(f, record); break;
            }
        }
        RKS_TRY(finish_rank(f, err));
    }
    return rks_shuffle_check(next, err);
}

static rks_status follow_all(pursuit *all, uint8_t *states, rks_error *err)
{
    rks_work *work = all->work;
    const rks_call_tree *tree = &work->study->profile.tree;
    for (uint32_t path = 1; path < tree->paths.count; path++) {
        const rks_call_path *each = &tree->paths.items[path];
        work->same_paths[path] = path;
        if (rks_work_class_of(work->study, path) == RKS_WORK_NCCL &&
            (!work->nccl_path || each->inclusive > tree->paths.items[work->nccl_path].inclusive))
            work->nccl_path = path;
        states[path] = state_of(rks_region_at(work->defs, each->region), states[each->parent]);
    }
    for (unsigned worker = 0; worker < work->workers; worker++) {
        follower *f = &all->followers[worker];
        f->work = work;
        f->worker = worker;
        f->states = states;
        f->sums = &work->tallies[worker].sums;
    }
    if (work->depth == RKS_STUDY_OVERLAY)
        RKS_TRY(rks_timelines_open(work->ctx, work->defs->location_count, work->memory / 32,
                                   &work->gpu_places, err));
    RKS_TRY(rks_sort_gpu_records(work, &all->by_rank, err));
    return rks_for_parts(work, all->by_rank, follow_part, all, err);
}

rks_status rks_follow_gpus(rks_work *work, rks_error *err)
{
    if (!work->gpu_records) return RKS_OK;
    size_t paths = work->study->profile.tree.paths.count;
    pursuit all = {work, .followers = calloc(work->workers, sizeof *all.followers)};
    uint8_t *states = calloc(paths, sizeof *states);
    work->same_paths = calloc(paths, sizeof *work->same_paths);
    rks_status status = all.followers && states && work->same_paths ? follow_all(&all, states, err)
                                                                    : rks_fail_memory(err);
    for (unsigned worker = 0; all.followers && worker < work->workers; worker++) {
        free(all.followers[worker].devices.items);
        free(all.followers[worker].device_of_thread.items);
        free(all.followers[worker].path_of_thread.items);
    }
    free(all.followers);
    free(states);
    rks_shuffle_close(all.by_rank);
    return status;
}
