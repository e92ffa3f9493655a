/* What the calls look like: their kinds, sizes and order. */
#include "analysis/io/show.h"

#include <ctype.h>
#include <string.h>

enum { COMMON_SIZES = 4, MOST_BARS = 40 };

/* Runs of counters that count calls. */
static const struct call_counters {
    rks_io_layer layer;
    rks_darshan_module module;
    const char *prefix;
    int first, last;
} call_counters[] = {
    {RKS_IO_HDF5, RKS_DARSHAN_H5D, "dataset ", RKS_H5D_OPENS, RKS_H5D_FLUSHES},
    {RKS_IO_HDF5, RKS_DARSHAN_H5F, "file ", RKS_H5F_OPENS, RKS_H5F_FLUSHES},
    {RKS_IO_PNETCDF, RKS_DARSHAN_PNETCDF_VAR, "variable ", RKS_PNETCDF_VAR_OPENS,
     RKS_PNETCDF_VAR_NB_WRITES},
    {RKS_IO_PNETCDF, RKS_DARSHAN_PNETCDF_FILE, "file ", RKS_PNETCDF_FILE_CREATES,
     RKS_PNETCDF_FILE_SYNCS},
    {RKS_IO_MPIIO, RKS_DARSHAN_MPIIO, "", RKS_MPIIO_INDEP_OPENS, RKS_MPIIO_SYNCS},
    {RKS_IO_POSIX, RKS_DARSHAN_POSIX, "", RKS_POSIX_OPENS, RKS_POSIX_OPENS},
    {RKS_IO_POSIX, RKS_DARSHAN_POSIX, "", RKS_POSIX_READS, RKS_POSIX_FDSYNCS},
    {RKS_IO_STDIO, RKS_DARSHAN_STDIO, "", RKS_STDIO_OPENS, RKS_STDIO_FLUSHES},
    {RKS_IO_DFS, RKS_DARSHAN_DFS, "", RKS_DFS_OPENS, RKS_DFS_STATS},
    {RKS_IO_DAOS, RKS_DARSHAN_DAOS, "", RKS_DAOS_OBJ_OPENS, RKS_DAOS_KV_DESTROYS},
};

/* MPIIO_COLL_READS becomes "collective reads". */
static const char *call_name(rks_io_page *page, const struct call_counters *run, int index)
{
    static const char *const words[][2] = {
        {"coll ", "collective "}, {"indep ", "independent "}, {"nb ", "non-blocking "}};
    const char *counter = strchr(rks_darshan_int_name(run->module, (size_t)index), '_') + 1;
    if (run->layer == RKS_IO_PNETCDF) counter = strchr(counter, '_') + 1;
    char name[64] = "";
    for (size_t i = 0; counter[i] && i < sizeof name - 1; i++)
        name[i] = (char)(counter[i] == '_' ? ' ' : tolower((unsigned char)counter[i]));
    for (size_t i = 0; i < RKS_COUNT(words); i++)
        if (strncmp(name, words[i][0], strlen(words[i][0])) == 0)
            return rks_io_text(page, "%s%s%s", run->prefix, words[i][1],
                               name + strlen(words[i][0]));
    return rks_io_text(page, "%s%s", run->prefix, name);
}

static void show_counts(rks_io_page *page, rks_node *section, rks_io_layer layer)
{
    rks_node *chart = NULL;
    double counts[MOST_BARS];
    size_t bars = 0;
    for (size_t r = 0; r < RKS_COUNT(call_counters); r++) {
        const struct call_counters *run = &call_counters[r];
        const int64_t *sums = page->job->modules[run->module].ints;
        for (int i = run->first; run->layer == layer && sums && i <= run->last; i++) {
            if (sums[i] <= 0) continue;
            if (bars == 0)
                chart = rks_section_chart(section,
                                          rks_io_text(page, "%s calls", rks_io_layer_names[layer]),
                                          RKS_CHART_BARS, (rks_column){"Call", RKS_UNIT_TEXT},
                                          (rks_column){"Calls", RKS_UNIT_COUNT});
            rks_chart_label(chart, call_name(page, run, i));
            counts[bars++] = (double)sums[i];
        }
    }
    if (bars) rks_chart_series(chart, "Calls", NULL, counts, bars);
}

static void show_sizes(rks_io_page *page, rks_node *section, rks_io_layer layer)
{
    static const char *const bins[RKS_IO_BINS] = {"100 B", "1 KiB",  "10 KiB",  "100 KiB", "1 MiB",
                                                  "4 MiB", "10 MiB", "100 MiB", "1 GiB",   "more"};
    rks_darshan_module module = rks_io_layer_modules[layer];
    int first = rks_darshan_layouts[module].roles->size_bins;
    if (first < 0 || rks_io_both(page->job->layer_sums[layer].calls) == 0) return;
    rks_node *chart =
        rks_section_chart(section, rks_io_text(page, "%s request sizes", rks_io_layer_names[layer]),
                          RKS_CHART_COLUMNS, (rks_column){"Size, up to", RKS_UNIT_TEXT},
                          (rks_column){"Calls", RKS_UNIT_COUNT});
    double counts[2 * RKS_IO_BINS];
    for (int i = 0; i < 2 * RKS_IO_BINS; i++)
        counts[i] = (double)RKS_MAX(page->job->modules[module].ints[first + i], 0);
    for (int bin = 0; bin < RKS_IO_BINS; bin++)
        rks_chart_label(chart, bins[bin]);
    rks_chart_series(chart, "Read", NULL, counts, RKS_IO_BINS);
    rks_chart_series(chart, "Write", NULL, counts + RKS_IO_BINS, RKS_IO_BINS);
}

static void show_common_sizes(const rks_io_job *job, rks_node *section)
{
    static const rks_column columns[] = {
        {"Layer", RKS_UNIT_TEXT}, {"Bytes", RKS_UNIT_COUNT}, {"Calls", RKS_UNIT_COUNT}, {0}};
    rks_node *table = NULL;
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        const rks_io_module *module = &job->modules[rks_io_layer_modules[layer]];
        rks_io_blame common = {0};
        for (size_t i = 0; i < module->accesses.count; i++)
            rks_io_blame_add(&common, module->accesses.items[i].size,
                             module->accesses.items[i].count);
        for (size_t i = 0; i < common.listed && i < COMMON_SIZES; i++) {
            if (!table) table = rks_section_table(section, "Most common request sizes", columns, 0);
            rks_cell_text(table, rks_io_layer_names[layer]);
            rks_cell(table, (double)common.worst[i].which);
            rks_cell(table, common.worst[i].seconds);
        }
    }
}

static void show_order(const rks_io_job *job, rks_node *section)
{
    static const rks_column columns[] = {
        {"Calls", RKS_UNIT_TEXT}, {"Number", RKS_UNIT_COUNT}, {"Share", RKS_UNIT_RATIO}, {0}};
    enum { BOTH = -1 };
    static const struct {
        const char *what;
        int counter, among;
    } rows[] = {
        {"Reads", RKS_POSIX_READS, BOTH},
        {"Reads in order (sequential)", RKS_POSIX_SEQ_READS, RKS_POSIX_READS},
        {"Reads in order with no gap (consecutive)", RKS_POSIX_CONSEC_READS, RKS_POSIX_READS},
        {"Writes", RKS_POSIX_WRITES, BOTH},
        {"Writes in order (sequential)", RKS_POSIX_SEQ_WRITES, RKS_POSIX_WRITES},
        {"Writes in order with no gap (consecutive)", RKS_POSIX_CONSEC_WRITES, RKS_POSIX_WRITES},
        {"Not aligned to the file's blocks", RKS_POSIX_FILE_NOT_ALIGNED, BOTH},
        {"Not aligned in memory (this costs next to nothing)", RKS_POSIX_MEM_NOT_ALIGNED, BOTH},
    };
    const int64_t *sums = job->modules[RKS_DARSHAN_POSIX].ints;
    double calls = sums ? (double)sums[RKS_POSIX_READS] + (double)sums[RKS_POSIX_WRITES] : 0;
    if (calls <= 0) return;
    rks_node *table = rks_section_table(section, "POSIX access pattern", columns, 0);
    for (size_t i = 0; i < RKS_COUNT(rows); i++) {
        double count = (double)RKS_MAX(sums[rows[i].counter], 0);
        rks_cell_text(table, rows[i].what);
        rks_cell(table, count);
        rks_cell(table,
                 rks_io_ratio(count, rows[i].among == BOTH ? calls : (double)sums[rows[i].among]));
    }
}

void rks_io_show_calls(rks_io_page *page)
{
    rks_node *section = rks_report_section(page->report, "calls", "The calls");
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        show_counts(page, section, layer);
        show_sizes(page, section, layer);
    }
    show_common_sizes(page->job, section);
    show_order(page->job, section);
}
