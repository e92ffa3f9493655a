/* The findings on GPUs and data loaders. A GPU's losses are weighed against the time of the GPUs
 * alone, since they are what such a job pays for. */
#include "analysis/trace/findings.h"
#include <math.h>
#include <string.h>

/* GPUs work in turn if each is alone for this share of its busy time. */
static const double IN_TURN = 0.9;
/* Without a GPU to keep busy, loading is part of the work, and no loss below this share of it. */
static const double USUAL_LOADING = 0.05;

static double gpu_time(const rks_show *show)
{
    return rks_devices_sum(&show->study->gpu, RKS_DEVICE_SPAN);
}

static rks_phrase gpu_cost(const rks_show *show, double ticks)
{
    rks_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "%s%s (%s of %s time)",
                   rks_duration(show, ticks).text,
                   show->study->gpu.devices.count > 1 ? " in all" : "",
                   rks_percent(rks_share(ticks, gpu_time(show))).text,
                   show->study->gpu.devices.count > 1 ? "their" : "its");
    return phrase;
}

static bool is_pytorch(const rks_show *show)
{
    for (uint32_t region = 0; region < show->defs->region_count; region++)
        if (show->defs->regions[region].role == RKS_ROLE_OPERATOR) return true;
    return false;
}

static const char *subject(const rks_show *show, const char *one, const char *several)
{
    return show->study->gpu.devices.count > 1 ? several : one;
}

/* False if the loss is too small to tell. */
static bool weigh(rks_show *show, rks_finding *kind, double ticks, double whole)
{
    double share = rks_share(ticks, whole);
    if (share < RKS_WARN_SHARE || !rks_matters(show, ticks)) return false;
    kind->seconds = rks_in_seconds(show, ticks);
    kind->level = share >= RKS_HIGH_SHARE ? RKS_LEVEL_HIGH : RKS_LEVEL_WARN;
    show->has_warning = true;
    return true;
}

/* The same for a loss that is easy to remove: that is worth a note beside the GPU's work alone. */
static bool weigh_gently(rks_show *show, rks_finding *kind, double ticks)
{
    if (weigh(show, kind, ticks, gpu_time(show))) return true;
    double busy = gpu_time(show) - rks_devices_sum(&show->study->gpu, RKS_DEVICE_IDLE);
    kind->level = RKS_LEVEL_INFO;
    kind->seconds = rks_in_seconds(show, ticks);
    return rks_share(ticks, busy) >= RKS_INFO_SHARE;
}

static void point_at_gap(const rks_show *show, rks_node *finding, rks_idle_reason reason)
{
    const struct rks_gap *gap = &show->study->gpu.idle[reason].longest;
    rks_finding_moment(finding, rks_study_moment(show->study, gap->begin),
                       rks_study_moment(show->study, gap->begin + gap->length), gap->rank);
}

/* The outermost data loader around a path, or the root. */
static uint32_t loader_of(const rks_show *show, uint32_t path)
{
    uint32_t loader = RKS_ROOT_PATH;
    for (; path != RKS_ROOT_PATH; path = show->paths[path].parent)
        if (rks_path_region(show, path)->role == RKS_ROLE_DATA_LOADER) loader = path;
    return loader;
}

bool rks_is_loading(const rks_show *show, const rks_diagnosis *found)
{
    return loader_of(show, found->path) != RKS_ROOT_PATH;
}

typedef struct loading {
    uint32_t path; /* the loader with most time */
    double time;
    double waiting;             /* of other ranks */
    const rks_diagnosis *worst; /* or NULL */
} loading;

static loading sum_loading(const rks_show *show)
{
    loading sums = {RKS_ROOT_PATH};
    for (uint32_t path = 1; path < show->path_count; path++) {
        if (rks_path_region(show, path)->role != RKS_ROLE_DATA_LOADER ||
            loader_of(show, path) != path)
            continue;
        sums.time += (double)show->paths[path].inclusive;
        if (!sums.path || show->paths[path].inclusive > show->paths[sums.path].inclusive)
            sums.path = path;
    }
    for (size_t at = 0; at < show->diagnoses->count; at++) {
        const rks_diagnosis *found = &show->diagnoses->items[at];
        if (!rks_is_loading(show, found) || rks_may_be_chance(show, found)) continue;
        sums.waiting += found->cost;
        if (!sums.worst) sums.worst = found;
    }
    return sums;
}

static void tell_loader(rks_show *show)
{
    const rks_study *study = show->study;
    loading sums = sum_loading(show);
    bool on_gpu = study->gpu.devices.count;
    double idle = (double)study->gpu.idle[RKS_IDLE_LOADER].ticks;
    double ticks = on_gpu ? idle + sums.waiting : fmax(sums.time, sums.waiting);
    if (!sums.path) return;
    bool has_workers = strstr(rks_path_region(show, sums.path)->name, "MultiProcessing");
    rks_finding kind = {
        "data_loader",
        .advice = has_workers
                      ? "The workers do not keep up. Raise num_workers if cores are free, "
                        "read from faster storage, or move decoding and augmentation to the GPU."
                      : "Load in worker processes, so that the next batch is ready in time. "
                        "If that is not enough, read from faster storage or decode less.",
        .example = "DataLoader(data, num_workers=8, pin_memory=True, persistent_workers=True)"};
    if (!on_gpu && !sums.worst && rks_share_of_work(show, ticks) < USUAL_LOADING) return;
    if (!weigh(show, &kind, ticks, on_gpu ? gpu_time(show) : rks_worked(study))) return;

    const rks_diagnosis *worst = 2 * sums.waiting >= ticks ? sums.worst : NULL;
    rks_node *finding;
    if (worst && worst->rank_share >= 0.5)
        finding = rks_report_finding(
            show->report, &kind,
            "rank %u is slow in its data loader, and the others wait for it; that cost %s.",
            worst->rank, rks_summed(show, ticks).text);
    else if (on_gpu)
        finding = rks_report_finding(show->report, &kind, "%s for the data loader for %s.",
                                     subject(show, "The GPU waits", "The GPUs wait"),
                                     gpu_cost(show, ticks).text);
    else
        finding = rks_report_finding(show->report, &kind, "Loading data cost %s (%s of the work).",
                                     rks_summed(show, ticks).text,
                                     rks_percent(rks_share(ticks, rks_worked(study))).text);
    const rks_call_path *loader = &show->paths[sums.path];
    if (worst && worst->times.runners > 1)
        rks_finding_evidence(finding, "rank %u loads for %s, where other ranks do for %s.",
                             worst->times.slowest, rks_duration(show, worst->times.most).text,
                             rks_duration(show, worst->times.usual).text);
    else
        rks_finding_evidence(
            finding, "A batch takes %s on average, over %s batches.",
            rks_duration(show, rks_share((double)loader->inclusive, (double)loader->calls)).text,
            rks_count((double)loader->calls).text);
    rks_finding_place(show, finding, worst ? loader_of(show, worst->path) : sums.path);
    if (worst)
        rks_finding_when(show, finding, worst->worst, worst->rank);
    else if (idle > 0)
        point_at_gap(show, finding, RKS_IDLE_LOADER);
}

static void tell_launches(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    const rks_idleness *idle = &gpu->idle[RKS_IDLE_HOST];
    rks_idle_place place = rks_place_idleness(show, RKS_IDLE_HOST, true);
    bool has_long_gaps = 2 * idle->in_long_gaps > idle->ticks;
    rks_finding kind = {"launch_bound",
                        .advice = has_long_gaps
                                      ? "Make this host code faster, move it to the GPU or another "
                                        "thread, or launch the GPU's next work before it."
                                      : "Launch fewer, larger kernels: give each more data, fuse "
                                        "them, or replay them as a graph.",
                        .example = has_long_gaps || !is_pytorch(show)
                                       ? NULL
                                       : "model = torch.compile(model, mode=\"reduce-overhead\")"};
    if (idle->longest.length > idle->ticks / 3 && gpu->steps.count < 2)
        kind.advice = "One pause makes up much of this. If it is a first call, it loads or tunes "
                      "kernels: warm up before you record. If not, make this host code faster.";
    if (!weigh(show, &kind, place.ticks, gpu_time(show))) return;
    rks_node *finding = rks_report_finding(
        show->report, &kind, "%s idle for %s, because the host has not launched the next work yet.",
        subject(show, "The GPU is", "The GPUs are"), gpu_cost(show, place.ticks).text);
    double operations = rks_devices_sum(gpu, RKS_DEVICE_OPERATIONS);
    rks_finding_evidence(
        finding, "There are %s such gaps, the longest of %s. A kernel or copy takes %s on average.",
        rks_count((double)idle->gaps).text, rks_duration(show, (double)idle->longest.length).text,
        rks_duration(show,
                     rks_share(gpu_time(show) - rks_devices_sum(gpu, RKS_DEVICE_IDLE), operations))
            .text);
    rks_finding_evidence(finding, "For %s of that time the host is in `%s`.",
                         rks_percent(place.share).text,
                         rks_name_phrase(rks_path_region(show, place.path)->name).text);
    if (place.ticks < (double)idle->ticks)
        rks_finding_evidence(finding,
                             "A further %s of such idleness is part of a late rank's cost.",
                             rks_duration(show, (double)idle->ticks - place.ticks).text);
    rks_finding_place(show, finding, place.path);
    point_at_gap(show, finding, RKS_IDLE_HOST);
}

/* A launch takes effect within microseconds. What holds it up for longer is not in the trace. */
static void tell_held_work(rks_show *show)
{
    const rks_idleness *idle = &show->study->gpu.idle[RKS_IDLE_QUEUED];
    rks_finding kind = {"gpu_blocked",
                        .advice =
                            "Check with nvidia-smi or rocm-smi that no other process uses "
                            "the GPU. If none does, a stream waits for work that was not "
                            "recorded, such as another GPU's; faster host code will not help."};
    if (!weigh(show, &kind, (double)idle->in_long_gaps, gpu_time(show))) return;
    rks_node *finding = rks_report_finding(
        show->report, &kind, "%s no recorded work for %s, although the host had launched some.",
        subject(show, "The GPU runs", "The GPUs run"),
        gpu_cost(show, (double)idle->in_long_gaps).text);
    rks_finding_evidence(finding, "The longest gap lasts %s. The trace does not show the reason.",
                         rks_duration(show, (double)idle->longest.length).text);
    point_at_gap(show, finding, RKS_IDLE_QUEUED);
}

static void tell_sync(rks_show *show)
{
    rks_idle_place place = rks_place_idleness(show, RKS_IDLE_SYNC, false);
    rks_finding kind = {
        "host_sync",
        .advice = is_pytorch(show)
                      ? "Keep values on the GPU and read them less often: .item(), .cpu(), "
                        "print(), nonzero() and blocking copies all wait for it. "
                        "torch.cuda.set_sync_debug_mode(\"warn\") shows each place."
                      : "Wait for the GPU only where the host needs a result: launch and copy "
                        "asynchronously, and let a stream keep the order."};
    if (!weigh_gently(show, &kind, place.ticks)) return;
    rks_node *finding = rks_report_finding(
        show->report, &kind,
        "%s idle for %s after the host waited for %s, and so could not launch ahead.",
        subject(show, "The GPU is", "The GPUs are"), gpu_cost(show, place.ticks).text,
        subject(show, "it", "them"));
    rks_finding_evidence(finding, "%s of that follows waits in `%s`.",
                         rks_percent(place.share).text,
                         rks_name_phrase(rks_path_region(show, place.path)->name).text);
    rks_finding_place(show, finding, place.path);
    point_at_gap(show, finding, RKS_IDLE_SYNC);
}

/* The call path of the kernel or copy of a role that has most time, and all their sums. */
static uint32_t heaviest_of(const rks_show *show, rks_role role, rks_gpu_work *all)
{
    const rks_gpu_work *by_region = show->study->gpu.by_region;
    uint32_t heaviest = RKS_ROOT_PATH;
    *all = (rks_gpu_work){0};
    for (uint32_t path = 1; path < show->path_count; path++) {
        const rks_gpu_work *work = &by_region[show->paths[path].region];
        if (show->paths[path].depth != 1 || rks_path_region(show, path)->role != role) continue;
        *all = (rks_gpu_work){all->ticks + work->ticks, all->count + work->count,
                              all->bytes + work->bytes};
        if (work->ticks > by_region[show->paths[heaviest].region].ticks) heaviest = path;
    }
    return heaviest;
}

/* Waiting for a late rank is told with its cause. */
static void tell_communication(rks_show *show)
{
    const rks_study *study = show->study;
    double all = rks_devices_sum(&study->gpu, RKS_DEVICE_COMMUNICATION);
    double exposed = rks_devices_sum(&study->gpu, RKS_DEVICE_EXPOSED);
    double waiting = rks_booked_on_gpus(study, RKS_WAITING);
    double unknown = rks_booked_on_gpus(study, RKS_UNKNOWN);
    double ticks = exposed * fmax(1 - rks_share(waiting, all), 0);
    bool is_unknown = 2 * unknown > all - waiting;
    rks_finding kind = {
        "exposed_communication",
        .advice =
            is_unknown
                ? "Open the files of all ranks together, to see whether a late rank is the cause. "
                  "If none is, overlap it with compute, merge small collectives, or communicate "
                  "less often (no_sync() with gradient accumulation) or in bf16."
                : "Overlap it with compute (smaller bucket_cap_mb, FSDP's prefetching), "
                  "communicate less often (no_sync() with gradient accumulation) or in bf16, and "
                  "check with NCCL_DEBUG=INFO that the fast links are used."};
    if (!weigh(show, &kind, ticks, gpu_time(show))) return;
    rks_node *finding = rks_report_finding(
        show->report, &kind, "%s without computing for %s.",
        subject(show, "The GPU communicates", "The GPUs communicate"), gpu_cost(show, ticks).text);
    rks_gpu_work kernels;
    uint32_t heaviest = heaviest_of(show, RKS_ROLE_GPU_COMMUNICATION, &kernels);
    rks_finding_evidence(finding, "Of %s in %s kernels of NCCL, %s overlaps with compute.",
                         rks_duration(show, all).text, rks_count((double)kernels.count).text,
                         rks_percent(1 - rks_share(exposed, all)).text);
    if (is_unknown)
        rks_finding_evidence(
            finding,
            "It is transfer, or waiting for a rank that is absent or could not be matched.");
    else
        rks_finding_evidence(finding,
                             "This is transfer. Waiting for late ranks, %s, is not counted here.",
                             rks_duration(show, waiting).text);
    rks_finding_place(show, finding, heaviest);
}

static void tell_pageable(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    rks_gpu_work copies;
    uint32_t path = heaviest_of(show, RKS_ROLE_GPU_PAGEABLE_COPY, &copies);
    double ticks = rks_devices_sum(gpu, RKS_DEVICE_EXPOSED_PAGEABLE);
    rks_finding kind = {
        "pageable_copies",
        .advice = "Pin the host's memory, and copy without blocking, so that copies are faster "
                  "and overlap with kernels.",
        .example = "loader = DataLoader(data, pin_memory=True)\nbatch = batch.to(device, "
                   "non_blocking=True)"};
    if (!weigh_gently(show, &kind, ticks)) return;
    rks_node *finding = rks_report_finding(
        show->report, &kind, "Copies from or to pageable memory hold %s up for %s.",
        subject(show, "the GPU", "the GPUs"), gpu_cost(show, ticks).text);
    rks_finding_evidence(
        finding, "%s such copies move %s, at %s/s.", rks_count((double)copies.count).text,
        rks_bytes((double)copies.bytes).text,
        rks_bytes(rks_share((double)copies.bytes, rks_in_seconds(show, (double)copies.ticks)))
            .text);
    rks_put_integer(finding, "copies", (int64_t)copies.count);
    rks_put_integer(finding, "bytes", (int64_t)copies.bytes);
    rks_finding_place(show, finding, path);
}

/* Other copies that no kernel hides. */
static void tell_copies(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    double ticks =
        rks_devices_sum(gpu, RKS_DEVICE_COPIES) - rks_devices_sum(gpu, RKS_DEVICE_EXPOSED_PAGEABLE);
    rks_gpu_work copies;
    uint32_t path = heaviest_of(show, RKS_ROLE_GPU_COPY, &copies);
    const char *name = rks_path_region(show, path)->name;
    rks_finding kind = {"gpu_copies",
                        .advice = strstr(name, "DtoD") || strstr(name, "Memset")
                                      ? "Most of this stays within the GPU. Work in place, and "
                                        "avoid needless clones and zeroing."
                                      : "Keep data on the GPU between kernels, or copy on a second "
                                        "stream while kernels run."};
    if (!weigh(show, &kind, ticks, gpu_time(show))) return;
    rks_node *finding = rks_report_finding(show->report, &kind, "%s data without computing for %s.",
                                           subject(show, "The GPU copies", "The GPUs copy"),
                                           gpu_cost(show, ticks).text);
    if (copies.bytes + gpu->unnamed_copies.bytes)
        rks_finding_evidence(finding, "%s copies move %s.",
                             rks_count((double)(copies.count + gpu->unnamed_copies.count)).text,
                             rks_bytes((double)(copies.bytes + gpu->unnamed_copies.bytes)).text);
    if (path != RKS_ROOT_PATH) rks_finding_place(show, finding, path);
}

/* Side by side, a rank's GPUs would be done when the busiest is. */
static void tell_turns(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    double lost = 0, worst_lost = 0;
    size_t worst = 0, worst_count = 0;
    for (size_t first = 0, end = 0; first < gpu->devices.count; first = end) {
        double busy = 0, most = 0, alone = 0;
        for (; end < gpu->devices.count &&
               gpu->devices.items[end].rank == gpu->devices.items[first].rank;
             end++) {
            const uint64_t *figures = gpu->devices.items[end].figures;
            double own = (double)(figures[RKS_DEVICE_SPAN] - figures[RKS_DEVICE_IDLE]);
            busy += own;
            most = fmax(most, own);
            alone += (double)figures[RKS_DEVICE_ALONE];
        }
        double own_loss = alone >= IN_TURN * busy ? (busy - most) * (double)(end - first) : 0;
        lost += own_loss;
        if (own_loss <= worst_lost) continue;
        worst_lost = own_loss;
        worst = first;
        worst_count = end - first;
    }
    rks_finding kind = {
        "serialisation",
        .advice = "Launch the work of all GPUs before waiting for any. If one needs "
                  "another's result, cut the work into smaller batches and pipeline them."};
    if (!weigh(show, &kind, lost, gpu_time(show))) return;
    uint32_t rank = gpu->devices.items[worst].rank;
    rks_node *finding = rks_report_finding(
        show->report, &kind,
        "The %zu GPUs of rank %u work in turn; side by side they could finish %s sooner.",
        worst_count, rank, rks_duration(show, worst_lost / (double)worst_count).text);
    rks_finding_when(show, finding, NULL, rank);
}

void rks_tell_gpus(rks_show *show)
{
    static void (*const rules[])(rks_show *) = {tell_launches,      tell_held_work, tell_sync,
                                                tell_communication, tell_pageable,  tell_copies,
                                                tell_turns};
    tell_loader(show);
    for (size_t at = 0; show->study->gpu.devices.count && at < RKS_COUNT(rules); at++)
        rules[at](show);
}

bool rks_tell_hot_kernel(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    rks_gpu_work kernels;
    uint32_t path = heaviest_of(show, RKS_ROLE_GPU_KERNEL, &kernels);
    double computing = rks_share(rks_devices_sum(gpu, RKS_DEVICE_COMPUTE), gpu_time(show));
    if (path == RKS_ROOT_PATH ||
        2 * gpu_time(show) <
            (double)gpu->devices.count * (double)(show->study->work_end - show->study->work_begin))
        return false;
    rks_node *finding = rks_report_finding(
        show->report,
        &(rks_finding){"hot_spot", RKS_LEVEL_OK,
                       .advice = "To make the run faster, start with this kernel: a lower "
                                 "precision, or shapes that suit it better."},
        "%s for %s of the time. The kernel with most of that, %s, is `%s`.",
        subject(show, "The GPU computes", "The GPUs compute"), rks_percent(computing).text,
        rks_percent(rks_share((double)gpu->by_region[show->paths[path].region].ticks,
                              (double)kernels.ticks))
            .text,
        rks_name_phrase(rks_path_region(show, path)->name).text);
    rks_finding_place(show, finding, path);
    return true;
}
