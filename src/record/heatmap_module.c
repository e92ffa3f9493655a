/* One heatmap for each rank and layer, all with the same bins. */
#include "record/job.h"

#include "record/spread.h"
#include <string.h>

const char *const rks_heatmap_names[RKS_HEAT_LAYERS] = {"heatmap:POSIX", "heatmap:MPIIO",
                                                        "heatmap:STDIO"};

typedef struct heatmaps {
    unsigned level;
    size_t bin_count;
    bool used[RKS_HEAT_LAYERS];
    uint64_t bytes[RKS_HEAT_LAYERS][RKS_WAYS][RKS_MAPPED_HEAT_BINS];
} heatmaps;

static void add_block(heatmaps *sum, const rks_counters *process, const rks_mapped_heat *block)
{
    uint64_t width = (uint64_t)RKS_MAPPED_HEAT_NS << block->level;
    for (int way = 0; way < RKS_WAYS; way++) {
        for (uint64_t bin = 0; bin < RKS_MAPPED_HEAT_BINS; bin++) {
            uint64_t size = block->bytes[way][bin];
            if (!size) continue;
            sum->used[block->layer] = true;
            rks_heat_spread(sum->bytes[block->layer][way], sum->bin_count, sum->level,
                            rks_counters_time(process, bin * width + 1),
                            rks_counters_time(process, (bin + 1) * width - 1), size);
        }
    }
}

static void add_process(heatmaps *sum, const rks_counters *process)
{
    const rks_mapped_heat *block = RKS_BLOCK(process, rks_mapped_heat, process->header.newest_heat);
    for (size_t room = process->size / sizeof *block; block && room > 0; room--) {
        if (block->layer < RKS_HEAT_LAYERS && block->level < RKS_MAPPED_HEAT_LEVELS)
            add_block(sum, process, block);
        block = RKS_BLOCK(process, rks_mapped_heat, block->older);
    }
}

rks_status rks_record_heatmap_module(const rks_recorded_job *job, rks_darshan_writer *writer,
                                     rks_error *err)
{
    uint64_t duration = (uint64_t)(job->end_ns - job->start_ns);
    unsigned level = rks_heat_level(duration);
    uint64_t width = (uint64_t)RKS_MAPPED_HEAT_NS << level;
    const rks_counters *processes = job->processes.items;
    for (size_t i = 0; i < job->processes.count;) {
        heatmaps sum = {level, RKS_MIN(duration / width + 1, (uint64_t)RKS_MAPPED_HEAT_BINS)};
        int32_t rank = rks_rank_of(&processes[i]);
        for (; i < job->processes.count && rks_rank_of(&processes[i]) == rank; i++)
            add_process(&sum, &processes[i]);
        for (int layer = 0; layer < RKS_HEAT_LAYERS; layer++) {
            rks_darshan_record record = {
                .id = rks_darshan_id_of(rks_heatmap_names[layer]),
                .rank = rank,
                .bin_seconds = (double)width / 1e9,
                .bin_count = sum.bin_count,
                .write_bins = (const int64_t *)sum.bytes[layer][RKS_WAY_WRITE],
                .read_bins = (const int64_t *)sum.bytes[layer][RKS_WAY_READ],
            };
            if (sum.used[layer]) RKS_TRY(rks_darshan_write(writer, &record, err));
        }
    }
    return RKS_OK;
}
