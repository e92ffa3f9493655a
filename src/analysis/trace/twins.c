/* A worker thread's calls start at the parallel region, where the main thread's have the callers
 * above it. To compare the two, such paths are treated as one. */
#include "analysis/trace/steps.h"
#include <stdlib.h>

static const uint32_t SEVERAL = RKS_NONE - 1;

static bool is_parallel(const rks_study *study, const rks_call_path *path)
{
    return rks_region_at(study->defs, path->region)->role == RKS_ROLE_OMP_PARALLEL;
}

/* Twins are equal from their innermost parallel region on. `with_callers` gets, for each first
 * twin, the only one that has callers, RKS_NONE or SEVERAL. */
static bool find_twins(rks_study *study, uint32_t *with_callers, bool *detached)
{
    const rks_call_path *paths = study->profile.tree.paths.items;
    rks_map firsts = {0};
    bool enough_memory = true;
    for (uint32_t index = 1; enough_memory && index < study->profile.tree.paths.count; index++) {
        const rks_call_path *path = &paths[index];
        bool parallel = is_parallel(study, path);
        uint64_t key =
            (uint64_t)(parallel ? RKS_NONE : study->twins[path->parent]) << 32 | path->region;
        uint32_t first = rks_map_get(&firsts, key);
        if (first == RKS_NONE) {
            enough_memory = rks_map_put(&firsts, key, first = index);
            with_callers[first] = RKS_NONE;
        }
        study->twins[index] = first;
        detached[index] = path->depth == 1 ? parallel : detached[path->parent];
        if (!detached[index])
            with_callers[first] = with_callers[first] == RKS_NONE ? index : SEVERAL;
    }
    rks_map_release(&firsts);
    return enough_memory;
}

/* From here on a worker's waits and costs go to the main thread's path, if that is unambiguous. */
static void adopt_paths(rks_work *work, const uint32_t *with_callers, const bool *detached)
{
    rks_study *study = work->study;
    for (rks_tally *tally = work->tallies; tally < work->tallies + work->workers; tally++) {
        for (size_t own = 0; own < tally->profiler.final_count; own++) {
            uint32_t *path = &tally->profiler.final_paths[own];
            if (detached[*path] && with_callers[study->twins[*path]] < SEVERAL)
                *path = with_callers[study->twins[*path]];
        }
    }
}

rks_status rks_join_twins(rks_work *work, rks_error *err)
{
    rks_study *study = work->study;
    size_t count = study->profile.tree.paths.count;
    study->twins = calloc(count, sizeof *study->twins);
    uint32_t *with_callers = calloc(count, sizeof *with_callers);
    bool *detached = calloc(count, sizeof *detached);
    bool found =
        study->twins && with_callers && detached && find_twins(study, with_callers, detached);
    if (found) adopt_paths(work, with_callers, detached);
    free(with_callers);
    free(detached);
    return found ? RKS_OK : rks_fail_memory(err);
}
