/* Adds up what was summed about GPUs and steps, on process 0, and enters it in the ledger. */
#include "analysis/trace/gpu_steps.h"
#include <stdlib.h>

void rks_gpu_study_release(rks_gpu_study *gpu)
{
    free(gpu->devices.items);
    free(gpu->by_region);
    free(gpu->by_launcher);
    free(gpu->steps.items);
    free(gpu->gauges);
    for (rks_idle_reason reason = 0; reason < RKS_IDLE_REASONS; reason++)
        free(gpu->idle[reason].by_path);
}

static bool make_tables(rks_study *study)
{
    rks_gpu_study *gpu = &study->gpu;
    size_t paths = study->profile.tree.paths.count;
    if (gpu->by_region) return true;
    gpu->by_region = calloc(study->profile.region_count, sizeof *gpu->by_region);
    gpu->by_launcher = calloc(paths, sizeof *gpu->by_launcher);
    bool fine = gpu->by_region && gpu->by_launcher;
    for (rks_idle_reason reason = 0; fine && reason < RKS_IDLE_REASONS; reason++)
        fine = (gpu->idle[reason].by_path = calloc(paths, sizeof(uint64_t))) != NULL;
    return fine;
}

/* Steps mostly come in order of their numbers. */
static bool take_step(rks_gpu_study *gpu, uint32_t location, const rks_sum *sum)
{
    size_t at = 0;
    for (size_t high = gpu->steps.count; at < high;) {
        size_t middle = at + (high - at) / 2;
        if (gpu->steps.items[middle].number < sum->subject)
            at = middle + 1;
        else
            high = middle;
    }
    if (at == gpu->steps.count || gpu->steps.items[at].number != sum->subject) {
        if (!rks_array_reserve(&gpu->steps, 1)) return false;
        memmove(gpu->steps.items + at + 1, gpu->steps.items + at,
                (gpu->steps.count++ - at) * sizeof *gpu->steps.items);
        gpu->steps.items[at] = (rks_step){(uint32_t)sum->subject, UINT64_MAX};
    }
    rks_step *step = &gpu->steps.items[at];
    rks_spread_add(&step->figures[sum->detail], location, sum->amount);
    if (sum->transfers == 1) step->begin = RKS_MIN(step->begin, sum->bytes);
    return true;
}

static bool take_device(rks_gpu_study *gpu, uint32_t rank, const rks_sum *sum)
{
    const rks_device *last =
        gpu->devices.count ? &gpu->devices.items[gpu->devices.count - 1] : NULL;
    if ((!last || last->rank != rank || last->number != sum->subject) &&
        !rks_array_push(&gpu->devices, (rks_device){rank, (uint32_t)sum->subject}))
        return false;
    gpu->devices.items[gpu->devices.count - 1].figures[sum->detail] = sum->amount;
    return true;
}

static void take_gaps(rks_idleness *idle, uint32_t location, uint32_t rank, const rks_sum *sum)
{
    bool is_longest = sum->subject;
    if (is_longest && sum->amount > idle->longest.length)
        idle->longest = (struct rks_gap){sum->transfers, sum->amount, rank};
    if (is_longest) return;
    idle->ticks += sum->amount;
    idle->gaps += sum->transfers;
    idle->in_long_gaps += sum->bytes;
    rks_spread_add(&idle->by_rank, location, sum->amount);
}

static void add_work(rks_gpu_work *work, const rks_sum *sum)
{
    work->ticks += sum->amount;
    work->count += sum->transfers;
    work->bytes += sum->bytes;
}

rks_status rks_gather_gpu_sum(rks_study *study, uint32_t location, const rks_sum *sum,
                              rks_error *err)
{
    rks_gpu_study *gpu = &study->gpu;
    uint32_t rank = study->defs->locations[location].rank;
    if (sum->measure == RKS_SUM_STEP)
        return take_step(gpu, location, sum) ? RKS_OK : rks_fail_memory(err);
    if (!make_tables(study)) return rks_fail_memory(err);
    switch ((rks_measure)sum->measure) {
    case RKS_SUM_DEVICE: return take_device(gpu, rank, sum) ? RKS_OK : rks_fail_memory(err);
    case RKS_SUM_GPU_GAPS: take_gaps(&gpu->idle[sum->detail], location, rank, sum); break;
    case RKS_SUM_GPU_IDLE: gpu->idle[sum->detail].by_path[sum->subject] += sum->amount; break;
    case RKS_SUM_GPU_LAUNCHED: add_work(&gpu->by_launcher[sum->subject], sum); break;
    default:
        add_work(sum->subject == RKS_ROOT_PATH
                     ? &gpu->unnamed_copies
                     : &gpu->by_region[study->profile.tree.paths.items[sum->subject].region],
                 sum);
    }
    return RKS_OK;
}

void rks_book_gpu_path(rks_study *study, uint32_t path, uint64_t ticks)
{
    rks_role role = rks_region_at(study->defs, study->profile.tree.paths.items[path].region)->role;
    if (role == RKS_ROLE_GPU_KERNEL ||
        (path != RKS_ROOT_PATH && rks_work_class_of(study, path) != RKS_WORK_COMPUTE))
        study->busy[path] += ticks;
}

static int by_rank_and_number(const void *left, const void *right)
{
    const rks_device *a = left, *b = right;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

/* A GPU counts as one thread, and as a second while it communicates beside its other kernels. */
void rks_book_gpus(rks_study *study)
{
    rks_gpu_study *gpu = &study->gpu;
    if (!gpu->devices.count) return;
    qsort(gpu->devices.items, gpu->devices.count, sizeof *gpu->devices.items, by_rank_and_number);
    const rks_device *end = gpu->devices.items + gpu->devices.count;
    for (const rks_device *device = gpu->devices.items; device < end; device++) {
        uint64_t *ledger = study->locations[study->first_streams[device->rank]].ledger;
        ledger[RKS_USEFUL] += device->figures[RKS_DEVICE_COMPUTE];
        ledger[RKS_IDLE] += device->figures[RKS_DEVICE_IDLE];
        ledger[RKS_TRANSFER] +=
            device->figures[RKS_DEVICE_COMMUNICATION] + device->figures[RKS_DEVICE_COPIES];
        if (device + 1 == end || device[1].rank != device->rank)
            ledger[RKS_TRANSFER] -=
                RKS_MIN(ledger[RKS_TRANSFER], ledger[RKS_WAITING] + ledger[RKS_UNKNOWN]);
    }
}

double rks_booked_on_gpus(const rks_study *study, rks_account account)
{
    double ticks = 0;
    for (uint32_t rank = 0; study->first_streams && rank < study->defs->rank_count; rank++)
        if (study->first_streams[rank] != RKS_NONE)
            ticks += (double)study->locations[study->first_streams[rank]].ledger[account];
    return ticks;
}
