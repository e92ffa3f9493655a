#include "formats/pv3d/ext/cells.h"

#include "base/clones.h"

const char *const rks_ext_plane_names[RKS_EXT_PLANES] = {
    [RKS_GROUP_MPI_P2P] = "p2p",   [RKS_GROUP_MPI_COLLECTIVE] = "collective",
    [RKS_GROUP_OPENMP] = "openmp", [RKS_GROUP_IO] = "io",
    [RKS_GROUP_OTHER] = "other",   [RKS_EXT_IDLE] = "idle",
};

/* Leaves the first cell of each run of equal cells in `starts`, and returns their number. */
static size_t find_runs(uint64_t *const planes[RKS_EXT_PLANES], size_t count, uint64_t *starts)
{
    uint64_t *differs = memset(starts, 0, count * sizeof *starts);
    for (int plane = RKS_GROUP_COMPUTE + 1; plane < RKS_EXT_PLANES; plane++) {
        const uint64_t *cells = planes[plane];
        for (size_t i = 1; cells && i < count; i++)
            differs[i] |= cells[i] ^ cells[i - 1];
    }
    size_t runs = 1;
    for (size_t i = 1; i < count; i++) {
        bool is_new = differs[i] != 0;
        starts[runs] = i;
        runs += is_new;
    }
    return runs;
}

RKS_CLONED void rks_ext_add_cells(rks_ext_table *table, unsigned time_shift,
                                  uint64_t *const planes[RKS_EXT_PLANES], size_t count,
                                  uint64_t *repeats)
{
    rks_ext_add_number(table, "time_shift", RKS_EXT_UNSIGNED, time_shift);
    uint64_t *starts = repeats;
    size_t runs = find_runs(planes, count, starts);
    for (int plane = RKS_GROUP_COMPUTE + 1; plane < RKS_EXT_PLANES; plane++) {
        uint64_t *cells = planes[plane];
        uint64_t any = 0;
        for (size_t run = 0; cells && run < runs; run++)
            any |= cells[run] = cells[starts[run]];
        if (any)
            rks_ext_add_numbers(table, rks_ext_plane_names[plane], RKS_EXT_UNSIGNED, cells, runs,
                                1);
    }
    for (size_t run = 0; run < runs; run++)
        repeats[run] = (run + 1 < runs ? starts[run + 1] : count) - starts[run] - 1;
    rks_ext_add_numbers(table, "repeat", RKS_EXT_UNSIGNED, repeats, runs, 1);
}
