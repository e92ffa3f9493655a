/* Bytes by rank and time for each layer, all on one time axis. They come from the HEATMAP module,
 * or else the trace, or else the first and last access of each record. */
#include "analysis/io/show.h"

#include "formats/darshan/survey.h"
#include <math.h>
#include <string.h>

enum { MOST_ROWS = 64, MOST_COLUMNS = 200 };

typedef enum source { FROM_COUNTERS, FROM_TRACE, FROM_HEATMAP } source;

typedef struct heat {
    rks_io_page *page;
    const rks_io_log *log;
    size_t rows, columns;
    int64_t ranks_per_row;
    double span;
    rks_io_layer traced; /* the layer being read */
    uint64_t ids[RKS_IO_LAYERS];
    double *cells[RKS_IO_LAYERS];
    source sources[RKS_IO_LAYERS];
} heat;

/* NULL for a rank that the job does not have, or if memory is short. */
static double *row_of(heat *map, rks_io_layer layer, source from, int64_t rank)
{
    if (rank < 0 || rank >= map->page->job->processes) return NULL;
    if (!map->cells[layer]) {
        map->cells[layer] = rks_io_room(map->page, map->rows * map->columns, sizeof(double));
        map->sources[layer] = from;
    }
    if (!map->cells[layer] || map->sources[layer] != from) return NULL;
    return map->cells[layer] + (size_t)(rank / map->ranks_per_row) * map->columns;
}

static void spread(const heat *map, double *row, double begin, double end, double bytes)
{
    if (!row || !(bytes > 0) || !(end >= begin)) return;
    double columns = (double)map->columns;
    double from = fmin(fmax(begin / map->span * columns, 0), columns - 1e-6);
    double to = fmin(fmax(end / map->span * columns, from), columns);
    if (to - from < 1e-9) {
        row[(size_t)from] += bytes;
        return;
    }
    for (size_t column = (size_t)from; (double)column < to; column++)
        row[column] +=
            bytes * (fmin(to, (double)column + 1) - fmax(from, (double)column)) / (to - from);
}

static rks_status take_bins(void *user, const rks_darshan_record *record,
                            rks_darshan_reader *reader, rks_error *err)
{
    (void)reader;
    (void)err;
    heat *map = user;
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (record->id != map->ids[layer] || !rks_darshan_has_bins(record)) continue;
        double *row =
            row_of(map, layer, FROM_HEATMAP, rks_darshan_add(map->log->first_rank, record->rank));
        for (size_t bin = 0; bin < record->bin_count; bin++) {
            double begin = map->log->delay + (double)bin * record->bin_seconds;
            spread(map, row, begin, begin + record->bin_seconds,
                   (double)record->read_bins[bin] + (double)record->write_bins[bin]);
        }
    }
    return RKS_OK;
}

static rks_status take_segments(void *user, const rks_darshan_record *record,
                                rks_darshan_reader *reader, rks_error *err)
{
    heat *map = user;
    const rks_io_job *job = map->page->job;
    if (map->page->choices->filter_count &&
        rks_map_get(&job->file_index, record->id) >= job->files.count)
        return RKS_OK;
    double *row =
        row_of(map, map->traced, FROM_TRACE, rks_darshan_add(map->log->first_rank, record->rank));
    const rks_darshan_segment *segments;
    for (size_t count = 1; count;) {
        RKS_TRY(rks_darshan_next_segments(reader, &segments, &count, err));
        for (size_t i = 0; i < count; i++)
            spread(map, row, map->log->delay + segments[i].start, map->log->delay + segments[i].end,
                   (double)segments[i].length);
    }
    return RKS_OK;
}

static rks_status read_module(heat *map, rks_darshan_module module, rks_darshan_visit_fn *take,
                              rks_error *err)
{
    const rks_io_job *job = map->page->job;
    if (!job->modules[module].region.readable) return RKS_OK;
    for (map->log = job->logs; map->log < job->logs + job->log_count; map->log++)
        RKS_TRY(rks_io_revisit(map->page->ctx, map->log, module, take, map, err));
    return RKS_OK;
}

/* Of a shared record, only the slowest rank's bytes are known; the rest is spread over all. */
static void spread_counters(heat *map)
{
    const rks_io_job *job = map->page->job;
    for (size_t i = 0; i < job->shares.count; i++) {
        const rks_io_share *share = &job->shares.items[i];
        rks_io_layer layer = job->uses.items[share->use].layer;
        if (layer < RKS_IO_MPIIO || share->mean_bytes == 0 || share->end <= 0) continue;
        spread(map, row_of(map, layer, FROM_COUNTERS, share->number), share->begin, share->end,
               share->bytes);
        if (share->rank != RKS_NONE) continue;
        double rest = share->mean_bytes * job->uses.items[share->use].ranks - share->bytes;
        for (size_t row = 0; row < map->rows && rest >= 1; row++)
            spread(map, row_of(map, layer, FROM_COUNTERS, (int64_t)row * map->ranks_per_row),
                   share->begin, share->end, rest / (double)map->rows);
    }
}

/* The maps' margins: a series for each layer, by column or by row. */
static void show_totals(const heat *map, rks_node *section, bool by_time)
{
    size_t count = by_time ? map->columns : map->rows;
    double step = by_time ? map->span / (double)map->columns : (double)map->ranks_per_row;
    rks_node *chart =
        by_time ? rks_section_chart(section, "Rate of all ranks together", RKS_CHART_LINES,
                                    (rks_column){"Time", RKS_UNIT_SECONDS},
                                    (rks_column){"Rate", RKS_UNIT_BYTES_PER_SECOND})
                : rks_section_chart(section, "Mean data of each row's ranks", RKS_CHART_POINTS,
                                    (rks_column){"Rank", RKS_UNIT_ID},
                                    (rks_column){"Data", RKS_UNIT_BYTES});
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (!map->cells[layer]) continue;
        double places[MOST_COLUMNS];
        double totals[MOST_COLUMNS] = {0};
        for (size_t cell = 0; cell < map->rows * map->columns; cell++)
            totals[by_time ? cell % map->columns : cell / map->columns] += map->cells[layer][cell];
        for (size_t i = 0; i < count; i++) {
            places[i] = (double)i * step;
            totals[i] /= by_time ? step : fmin(step, (double)map->page->job->processes - places[i]);
        }
        rks_chart_series(chart, rks_io_layer_names[layer], places, totals, count);
    }
}

static void show_maps(const heat *map)
{
    static const char *const origins[] = {
        [FROM_COUNTERS] = ", spread evenly from each file's first access to its last",
        [FROM_TRACE] = ", from the trace",
        [FROM_HEATMAP] = ""};
    rks_io_page *page = map->page;
    rks_node *section = NULL;
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (!map->cells[layer]) continue;
        /* Whole numbers are far quicker to write out. */
        for (double *cell = map->cells[layer]; cell < map->cells[layer] + map->rows * map->columns;
             cell++)
            if (*cell >= 1000) *cell = round(*cell);
        if (!section) section = rks_report_section(page->report, "heat", "When data moved");
        rks_section_heatmap(
            section,
            rks_io_text(page, "%s bytes%s", rks_io_layer_names[layer],
                        origins[map->sources[layer]]),
            (rks_heatmap_axis){{"Time", RKS_UNIT_SECONDS}, map->columns, 0, map->span},
            (rks_heatmap_axis){{"Rank", RKS_UNIT_ID},
                               map->rows,
                               0,
                               (double)map->rows * (double)map->ranks_per_row},
            (rks_column){"Read and written", RKS_UNIT_BYTES}, map->cells[layer]);
    }
    if (section) show_totals(map, section, true);
    if (section && map->rows > 1) show_totals(map, section, false);
}

rks_status rks_io_show_heat(rks_io_page *page, rks_error *err)
{
    const rks_io_job *job = page->job;
    heat map = {page, .columns = MOST_COLUMNS, .span = isnan(job->run_time) ? 0 : job->run_time};
    for (size_t i = 0; i < job->uses.count && isnan(job->run_time); i++)
        map.span = fmax(map.span, job->uses.items[i].end);
    if (!(map.span > 0 && isfinite(map.span))) return RKS_OK;
    map.ranks_per_row = (job->processes + MOST_ROWS - 1) / MOST_ROWS;
    map.rows = (size_t)((job->processes + map.ranks_per_row - 1) / map.ranks_per_row);
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++)
        map.ids[layer] = rks_io_heatmap_id(layer);

    if (!page->choices->whole_trace)
        RKS_TRY(read_module(&map, RKS_DARSHAN_HEATMAP, take_bins, err));
    for (map.traced = RKS_IO_MPIIO; map.traced <= RKS_IO_POSIX; map.traced++) {
        rks_darshan_module module =
            map.traced == RKS_IO_MPIIO ? RKS_DARSHAN_DXT_MPIIO : RKS_DARSHAN_DXT_POSIX;
        bool usable = page->choices->whole_trace || !job->modules[module].region.incomplete;
        if (!map.cells[map.traced] && usable && rks_io_reads_trace(page->choices, job))
            RKS_TRY(read_module(&map, module, take_segments, err));
    }
    if (page->choices->whole_trace) RKS_TRY(read_module(&map, RKS_DARSHAN_HEATMAP, take_bins, err));
    spread_counters(&map);
    show_maps(&map);
    return RKS_OK;
}
