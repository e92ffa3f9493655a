/* The report's sections on GPUs and on steps. */
#include "analysis/trace/findings.h"
#include <math.h>
#include <string.h>

enum { TERMINAL_ROWS = 8 };

static const rks_term idle_reasons[RKS_IDLE_REASONS] = {
    [RKS_IDLE_LOADER] = {"data_loader", "Data loader"},
    [RKS_IDLE_SYNC] = {"host_sync", "After a synchronisation"},
    [RKS_IDLE_HOST] = {"launch_bound", "Not launched yet"},
    [RKS_IDLE_COPY] = {"copy_call", "Preparing a copy"},
    [RKS_IDLE_RANKS] = {"other_ranks", "Host communicates"},
    [RKS_IDLE_DEVICE] = {"other_gpu", "Another GPU's turn"},
    [RKS_IDLE_SETUP] = {"startup", "Start-up or tracer"},
    [RKS_IDLE_QUEUED] = {"queued", "Launched, but not begun"},
};

static void put_seconds(const rks_show *show, rks_node *item, const char *key, rks_node *table,
                        double ticks)
{
    rks_put_number(item, key, rks_in_seconds(show, ticks));
    rks_cell(table, rks_in_seconds(show, ticks));
}

static void show_devices(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {
        {"Rank", RKS_UNIT_ID},          {"GPU", RKS_UNIT_ID},
        {"Operations", RKS_UNIT_COUNT}, {"Span", RKS_UNIT_SECONDS},
        {"Idle", RKS_UNIT_SECONDS},     {"Compute", RKS_UNIT_SECONDS},
        {"NCCL", RKS_UNIT_SECONDS},     {"Exposed", RKS_UNIT_SECONDS},
        {"Copies", RKS_UNIT_SECONDS},   {0}};
    static const struct {
        const char *key;
        rks_device_figure figure;
    } times[] = {{"span_s", RKS_DEVICE_SPAN},
                 {"idle_s", RKS_DEVICE_IDLE},
                 {"compute_s", RKS_DEVICE_COMPUTE},
                 {"communication_s", RKS_DEVICE_COMMUNICATION},
                 {"exposed_communication_s", RKS_DEVICE_EXPOSED},
                 {"exposed_copies_s", RKS_DEVICE_COPIES}};
    const rks_gpu_study *gpu = &show->study->gpu;
    rks_node *list = rks_put_list(show->data, "gpus");
    rks_node *table = rks_section_table(section, "By GPU", columns, TERMINAL_ROWS);
    for (const rks_device *device = gpu->devices.items;
         device && device < gpu->devices.items + gpu->devices.count; device++) {
        rks_node *item = rks_put_object(list, NULL);
        rks_put_integer(item, "rank", device->rank);
        rks_put_integer(item, "device", device->number);
        rks_put_integer(item, "operations", (int64_t)device->figures[RKS_DEVICE_OPERATIONS]);
        rks_cell(table, device->rank);
        rks_cell(table, device->number);
        rks_cell(table, (double)device->figures[RKS_DEVICE_OPERATIONS]);
        for (size_t at = 0; at < RKS_COUNT(times); at++)
            put_seconds(show, item, times[at].key, table,
                        (double)device->figures[times[at].figure]);
    }
}

/* The call inside `outer` that holds most of `inclusive`, or the root. Paths lie depth first. */
static uint32_t heaviest_child(const rks_show *show, const double *inclusive, uint32_t outer)
{
    uint32_t best = RKS_ROOT_PATH;
    for (uint32_t path = outer + 1;
         path < show->path_count && show->paths[path].depth > show->paths[outer].depth; path++)
        if (show->paths[path].parent == outer && inclusive[path] > (best ? inclusive[best] : 0))
            best = path;
    return best;
}

static bool is_told_as_cause(const rks_show *show, uint32_t path)
{
    const rks_cause *cause = rks_cause_of(show->study, path);
    if (!cause || cause->total <= (double)show->study->gpu.idle[RKS_IDLE_HOST].by_path[path] / 2)
        return false;
    for (size_t at = 0; at < show->diagnoses->count; at++) {
        const rks_diagnosis *found = &show->diagnoses->items[at];
        if (found->cause == cause && rks_matters(show, found->cost) &&
            !rks_may_be_chance(show, found))
            return true;
    }
    return false;
}

rks_idle_place rks_place_idleness(rks_show *show, rks_idle_reason reason, bool without_causes)
{
    const uint64_t *own = show->study->gpu.idle[reason].by_path;
    double *inclusive = show->values;
    for (uint32_t path = 0; path < show->path_count; path++)
        inclusive[path] =
            own[path] && without_causes && is_told_as_cause(show, path) ? 0 : (double)own[path];
    for (uint32_t path = show->path_count; path-- > 1;)
        inclusive[show->paths[path].parent] += inclusive[path];
    uint32_t place = RKS_ROOT_PATH;
    for (uint32_t child; (child = heaviest_child(show, inclusive, place)); place = child) {
        rks_role role = rks_path_region(show, place)->role;
        bool says_nothing = place == RKS_ROOT_PATH || role == RKS_ROLE_STEP;
        if (inclusive[child] <= (says_nothing ? (double)own[place] : inclusive[place] / 2) ||
            role == RKS_ROLE_DATA_LOADER || role == RKS_ROLE_OPERATOR ||
            (!says_nothing && rks_region_has(rks_path_region(show, child), RKS_IS_GPU)))
            break;
    }
    double ticks = inclusive[RKS_ROOT_PATH];
    return (rks_idle_place){ticks, place,
                            rks_share(place ? inclusive[place] : (double)own[place], ticks)};
}

static void show_idleness(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Reason", RKS_UNIT_TEXT},  {"Idle", RKS_UNIT_SECONDS},
                                         {"Gaps", RKS_UNIT_COUNT},   {"Longest", RKS_UNIT_SECONDS},
                                         {"Most in", RKS_UNIT_TEXT}, {0}};
    const rks_idleness *idle = show->study->gpu.idle;
    rks_node *data = rks_put_object(show->data, "gpu_idle_s");
    bool any = false;
    for (rks_idle_reason reason = 0; reason < RKS_IDLE_REASONS; reason++) {
        rks_put_number(data, idle_reasons[reason].key,
                       rks_in_seconds(show, (double)idle[reason].ticks));
        any |= idle[reason].ticks > 0;
    }
    if (!any) return;
    rks_node *table = rks_section_table(section, "Why they idle", columns, RKS_IDLE_REASONS);
    for (rks_idle_reason reason = 0; reason < RKS_IDLE_REASONS; reason++) {
        if (!idle[reason].ticks) continue;
        uint32_t focus = rks_place_idleness(show, reason, false).path;
        rks_cell_text(table, idle_reasons[reason].name);
        rks_cell(table, rks_in_seconds(show, (double)idle[reason].ticks));
        rks_cell(table, (double)idle[reason].gaps);
        rks_cell(table, rks_in_seconds(show, (double)idle[reason].longest.length));
        rks_cell_text(table, reason == RKS_IDLE_QUEUED
                                 ? ""
                                 : rks_name_phrase(rks_path_region(show, focus)->name).text);
    }
}

static void show_kernels(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Kernel or copy", RKS_UNIT_TEXT},
                                         {"Runs", RKS_UNIT_COUNT},
                                         {"Time", RKS_UNIT_SECONDS},
                                         {"Mean", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_gpu_study *gpu = &show->study->gpu;
    uint32_t unnamed = show->defs->region_count;
    show->ranked = 0;
    for (uint32_t region = 0; region < unnamed; region++)
        if (gpu->by_region[region].count)
            rks_ranking_add(show, region, (double)gpu->by_region[region].ticks);
    if (gpu->unnamed_copies.count)
        rks_ranking_add(show, unnamed, (double)gpu->unnamed_copies.ticks);
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    rks_node *list = rks_put_list(show->data, "kernels");
    rks_node *table = rks_section_table(section, "By kernel", columns, TERMINAL_ROWS);
    RKS_EACH_RANKED (entry, show) {
        bool is_named = entry->index != unnamed;
        const rks_gpu_work *work = is_named ? &gpu->by_region[entry->index] : &gpu->unnamed_copies;
        rks_phrase name =
            rks_name_phrase(is_named ? show->defs->regions[entry->index].name : "(copies)");
        rks_node *item = rks_put_object(list, NULL);
        rks_put_text(item, "name", name.text);
        rks_put_integer(item, "calls", (int64_t)work->count);
        if (work->bytes) rks_put_integer(item, "bytes", (int64_t)work->bytes);
        rks_cell_text(table, name.text);
        rks_cell(table, (double)work->count);
        put_seconds(show, item, "time_s", table, entry->value);
        rks_cell(table, rks_in_seconds(show, rks_share(entry->value, (double)work->count)));
    }
    rks_note_ranking_cut(show, section, "kernels");
}

/* The innermost call around a launch that is not the runtime's. */
static uint32_t operator_of(const rks_show *show, uint32_t path)
{
    while (path != RKS_ROOT_PATH && rks_region_has(rks_path_region(show, path), RKS_IS_GPU))
        path = show->paths[path].parent;
    return show->paths[path].region;
}

static void show_operators(rks_show *show, rks_node *section)
{
    static const rks_column columns[] = {{"Operator", RKS_UNIT_TEXT},
                                         {"Launched", RKS_UNIT_COUNT},
                                         {"Time on the GPU", RKS_UNIT_SECONDS},
                                         {0}};
    const rks_gpu_work *by_launcher = show->study->gpu.by_launcher;
    uint32_t regions = show->study->profile.region_count;
    memset(show->values, 0, regions * sizeof *show->values);
    for (uint32_t path = 0; path < show->path_count; path++)
        show->values[operator_of(show, path)] += (double)by_launcher[path].ticks;
    show->ranked = 0;
    for (uint32_t region = 0; region < regions; region++)
        if (show->values[region] > 0) rks_ranking_add(show, region, show->values[region]);
    rks_ranking_sort(show, RKS_TABLE_ROWS);
    if (!show->ranked) return;
    memset(show->values, 0, regions * sizeof *show->values);
    for (uint32_t path = 0; path < show->path_count; path++)
        show->values[operator_of(show, path)] += (double)by_launcher[path].count;
    rks_node *list = rks_put_list(show->data, "operators");
    rks_node *table =
        rks_section_table(section, "By the operator that launched it", columns, TERMINAL_ROWS);
    RKS_EACH_RANKED (entry, show) {
        rks_phrase name = rks_name_phrase(rks_region_at(show->defs, entry->index)->name);
        rks_node *item = rks_put_object(list, NULL);
        rks_put_text(item, "name", name.text);
        rks_put_integer(item, "operations", (int64_t)show->values[entry->index]);
        rks_cell_text(table, name.text);
        rks_cell(table, show->values[entry->index]);
        put_seconds(show, item, "gpu_s", table, entry->value);
    }
    rks_note_ranking_cut(show, section, "operators");
}

void rks_show_gpus(rks_show *show)
{
    const rks_gpu_study *gpu = &show->study->gpu;
    if (!gpu->devices.count) {
        rks_put_list(show->data, "gpus");
        return;
    }
    rks_fact(
        rks_report_headline(show->report), "GPU idle between kernels", RKS_UNIT_RATIO,
        rks_share(rks_devices_sum(gpu, RKS_DEVICE_IDLE), rks_devices_sum(gpu, RKS_DEVICE_SPAN)));
    rks_node *section = rks_report_section(show->report, "gpus", "GPUs");
    rks_section_note(section, "A GPU's span lasts from its first kernel or copy to its last. It is "
                              "either idle, computes, runs only NCCL (exposed), or only copies.");
    show_devices(show, section);
    show_idleness(show, section);
    show_kernels(show, section);
    show_operators(show, section);
}

static void show_step(rks_show *show, rks_node *list, rks_node *table, const rks_step *step)
{
    static const struct {
        const char *key;
        int figure;
    } on_gpu[] = {{"compute_s", RKS_WORK_COMPUTE},
                  {"communication_s", RKS_WORK_NCCL},
                  {"copies_s", RKS_WORK_COPY},
                  {"idle_s", RKS_STEP_IDLE}};
    const rks_spread *length = &step->figures[RKS_STEP_LENGTH];
    double ranks = (double)length->locations;
    uint32_t slowest = show->defs->locations[length->most_location].rank;
    rks_node *item = rks_put_object(list, NULL);
    rks_put_integer(item, "step", step->number);
    rks_put_number(item, "begin_s",
                   step->begin == UINT64_MAX ? NAN : rks_study_moment(show->study, step->begin));
    rks_put_integer(item, "longest_rank", slowest);
    rks_cell(table, step->number);
    put_seconds(show, item, "mean_s", table, (double)length->total / ranks);
    put_seconds(show, item, "longest_s", table, (double)length->most);
    rks_cell(table, slowest);
    for (size_t at = 0; show->study->gpu.devices.count && at < RKS_COUNT(on_gpu); at++)
        put_seconds(show, item, on_gpu[at].key, table,
                    (double)step->figures[on_gpu[at].figure].total / ranks);
}

void rks_show_steps(rks_show *show)
{
    enum { HOST_COLUMNS = 4 };
    rks_column columns[] = {
        {"Step", RKS_UNIT_ID},        {"Mean", RKS_UNIT_SECONDS},     {"Longest", RKS_UNIT_SECONDS},
        {"On rank", RKS_UNIT_ID},     {"Compute", RKS_UNIT_SECONDS},  {"NCCL", RKS_UNIT_SECONDS},
        {"Copies", RKS_UNIT_SECONDS}, {"GPU idle", RKS_UNIT_SECONDS}, {0}};
    const rks_gpu_study *gpu = &show->study->gpu;
    if (!gpu->steps.count) return;
    rks_node *section = rks_report_section(show->report, "steps", "Steps");
    if (gpu->devices.count)
        rks_section_note(section, "The GPU's figures are means over the ranks. Its work counts for "
                                  "the step that launched it, even if it ran later.");
    else
        columns[HOST_COLUMNS] = (rks_column){0};
    rks_node *list = rks_put_list(show->data, "steps");
    rks_node *table = rks_section_table(section, "", columns, TERMINAL_ROWS);
    size_t count = 0;
    for (const rks_step *step = gpu->steps.items;
         step && step < gpu->steps.items + gpu->steps.count; step++)
        if (step->figures[RKS_STEP_LENGTH].total && count++ < RKS_LIST_ITEMS)
            show_step(show, list, table, step);
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, (double)RKS_MIN(count, RKS_LIST_ITEMS),
                                        (double)count, "steps", "--begin shows later ones"});
}
