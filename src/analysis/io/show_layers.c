/* The job and its logs, and the time, bytes and files of each layer. */
#include "analysis/io/show.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { NAMED_LOGS = 3 };

static bool has_layer(const rks_io_job *job, rks_io_layer layer)
{
    return job->modules[rks_io_layer_modules[layer]].records ||
           rks_io_all(job->layer_sums[layer].seconds) > 0;
}

/* The mean and the largest size of a category's files; NaN where the module keeps no offsets. */
static void file_sizes(rks_darshan_module module, const rks_darshan_files *files, double sizes[2])
{
    bool known = rks_darshan_layouts[module].roles->max_byte_read >= 0 && files->count > 0;
    sizes[0] = known ? (double)files->offset_sum / (double)files->count + 1 : NAN;
    sizes[1] = known ? (double)files->offset_max + 1 : NAN;
}

/* Darshan's own figures, which take every time as it is stored. */
static void put_module(const rks_io_job *job, rks_darshan_module id, rks_node *modules)
{
    const rks_io_module *module = &job->modules[id];
    const rks_darshan_roles *roles = rks_darshan_layouts[id].roles;
    const rks_darshan_files *files = module->totals.files;
    rks_node *node = rks_put_object(modules, rks_darshan_module_name(id));
    rks_put_integer(node, "files", files->count);
    rks_put_integer(node, "bytes_read", files->bytes_read);
    rks_put_integer(node, "bytes_written", files->bytes_written);
    rks_put_number(node, "mib_per_s", module->totals.mib_per_s);
    rks_put_number(node, "time_by_slowest_s", module->totals.time);
    rks_put_bool(node, "partial", module->region.incomplete);
    rks_put_integer(node, "read_only_files", files[RKS_DARSHAN_READ_ONLY].count);
    rks_put_integer(node, "write_only_files", files[RKS_DARSHAN_WRITE_ONLY].count);
    rks_put_integer(node, "read_write_files", files[RKS_DARSHAN_READ_WRITE].count);
    double sizes[2];
    file_sizes(id, files, sizes);
    rks_put_number(node, "mean_file_size", sizes[0]);
    rks_put_number(node, "max_file_size", sizes[1]);
    double processes = (double)job->processes;
    rks_put_number(node, "cost_read_s", module->floats[roles->read_time] / processes);
    rks_put_number(node, "cost_write_s", module->floats[roles->write_time] / processes);
    rks_put_number(node, "cost_meta_s", module->floats[roles->meta_time] / processes);
}

static void show_times(rks_io_page *page, rks_node *section)
{
    static const rks_column columns[] = {{"Layer", RKS_UNIT_TEXT},
                                         {"Slowest rank", RKS_UNIT_SECONDS},
                                         {"Of the run", RKS_UNIT_RATIO},
                                         {"Mean rank", RKS_UNIT_SECONDS},
                                         {"Files", RKS_UNIT_COUNT},
                                         {"With data", RKS_UNIT_COUNT},
                                         {"Read", RKS_UNIT_BYTES},
                                         {"Written", RKS_UNIT_BYTES},
                                         {"Rate", RKS_UNIT_BYTES_PER_SECOND},
                                         {0}};
    const rks_io_job *job = page->job;
    double files[RKS_IO_LAYERS][2] = {{0}};
    for (size_t i = 0; i < job->uses.count; i++) {
        files[job->uses.items[i].layer][0]++;
        files[job->uses.items[i].layer][1] += rks_io_both(job->uses.items[i].sums.bytes) > 0;
    }
    rks_node *table = rks_section_table(section, "", columns, RKS_IO_LAYERS);
    rks_node *data = rks_put_object(rks_report_data(page->report), "layers_s");
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (!has_layer(job, layer)) continue;
        const rks_io_sums *sums = &job->layer_sums[layer];
        const rks_io_module *module = &job->modules[rks_io_layer_modules[layer]];
        double seconds = job->layer_seconds[layer];
        rks_put_number(data, rks_io_layer_names[layer], seconds);
        rks_cell_text(table, rks_io_layer_names[layer]);
        rks_cell(table, seconds);
        rks_cell(table, seconds / job->run_time);
        rks_cell(table, rks_io_all(job->layer_mean_seconds[layer]));
        rks_cell(table, files[layer][0]);
        rks_cell(table, files[layer][1]);
        rks_cell(table, sums->bytes[RKS_IO_READ]);
        rks_cell(table, sums->bytes[RKS_IO_WRITE]);
        rks_cell(table, module->totals.time > 0 && job->step_count == 1 &&
                                module->totals.time < 1.1 * seconds
                            ? module->totals.mib_per_s * 1048576
                            : rks_io_ratio(rks_io_both(sums->bytes), seconds));
    }
}

static void show_cost(const rks_io_job *job, rks_node *section)
{
    static const char *const kinds[] = {"Read", "Write", "Metadata"};
    rks_node *chart = rks_section_chart(section, "I/O cost: the mean rank's time",
                                        RKS_CHART_STACKED, (rks_column){"Layer", RKS_UNIT_TEXT},
                                        (rks_column){"Time", RKS_UNIT_SECONDS});
    double seconds[RKS_IO_KINDS][RKS_IO_LAYERS];
    size_t count = 0;
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        if (!has_layer(job, layer)) continue;
        rks_chart_label(chart, rks_io_layer_names[layer]);
        for (int kind = 0; kind < RKS_IO_KINDS; kind++)
            seconds[kind][count] = job->layer_mean_seconds[layer][kind];
        count++;
    }
    for (int kind = 0; kind < RKS_IO_KINDS; kind++)
        rks_chart_series(chart, kinds[kind], NULL, seconds[kind], count);
}

static void show_file_counts(const rks_io_job *job, rks_node *section)
{
    static const rks_column columns[] = {{"Layer", RKS_UNIT_TEXT},    {"Files", RKS_UNIT_TEXT},
                                         {"Number", RKS_UNIT_COUNT},  {"Mean size", RKS_UNIT_BYTES},
                                         {"Largest", RKS_UNIT_BYTES}, {0}};
    static const char *const categories[] = {"all", "only read", "only written",
                                             "read and written"};
    rks_node *table = rks_section_table(section, "File counts", columns, 0);
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        const rks_io_module *module = &job->modules[rks_io_layer_modules[layer]];
        for (size_t i = 0; i < RKS_COUNT(categories); i++) {
            if (module->totals.files[i].count == 0) continue;
            double sizes[2];
            file_sizes(rks_io_layer_modules[layer], &module->totals.files[i], sizes);
            rks_cell_text(table, rks_io_layer_names[layer]);
            rks_cell_text(table, categories[i]);
            rks_cell(table, (double)module->totals.files[i].count);
            rks_cell(table, sizes[0]);
            rks_cell(table, sizes[1]);
        }
    }
}

void rks_io_show_layers(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    rks_node *modules = rks_put_object(rks_report_data(page->report), "modules");
    for (rks_darshan_module module = 1; module <= RKS_DARSHAN_DAOS; module++)
        if (job->modules[module].has_totals) put_module(job, module, modules);
    if (job->uses.count == 0) return;
    rks_node *section = rks_report_section(page->report, "layers", "Where the time goes");
    if (has_layer(job, RKS_IO_MPIIO) || has_layer(job, RKS_IO_HDF5))
        rks_section_note(section, "Libraries and MPI-IO call POSIX, which reaches the file system, "
                                  "so a layer's time includes that of the layers it calls. STDIO "
                                  "(C streams) stands apart.");
    show_times(page, section);
    show_cost(job, section);
    show_file_counts(job, section);
}

static const char *date(rks_io_page *page, double unix_time, const char *format)
{
    struct tm parts;
    char text[64];
    if (!(unix_time > 0 && unix_time < 1e11)) return "unknown";
    time_t whole = (time_t)unix_time;
    if (!localtime_r(&whole, &parts) || !strftime(text, sizeof text, format, &parts))
        return "unknown";
    return rks_io_text(page, "%s", text);
}

static void show_modules(const rks_io_job *job, rks_node *section)
{
    static const rks_column columns[] = {{"Module", RKS_UNIT_TEXT},
                                         {"Version", RKS_UNIT_ID},
                                         {"Stored", RKS_UNIT_BYTES},
                                         {"State", RKS_UNIT_TEXT},
                                         {0}};
    rks_node *table = NULL;
    for (rks_darshan_module module = 1; module <= RKS_DARSHAN_DAOS; module++) {
        const rks_darshan_region *region = &job->modules[module].region;
        if (!region->stored_bytes) continue;
        if (!table) table = rks_section_table(section, "What the log holds", columns, 0);
        rks_cell_text(table, rks_darshan_module_name(module));
        rks_cell(table, region->version);
        rks_cell(table, (double)region->stored_bytes);
        rks_cell_text(table, !region->readable    ? "unreadable"
                             : region->incomplete ? "partial"
                                                  : "");
    }
}

void rks_io_show_job(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *program = job->program;
    if (!program[strspn(program, "0123456789")])
        program = *program ? "an anonymised program" : "an unnamed program";
    rks_report_title(page->report, "I/O of %s, job %" PRId64 " (%s)", program, job->id,
                     date(page, job->start, "%Y-%m-%d"));
    rks_node *data = rks_put_object(rks_report_data(page->report), "job");
    rks_put_id(data, "id", (uint64_t)job->id);
    rks_put_integer(data, "uid", job->uid);
    rks_put_text(data, "command", job->command);
    rks_put_number(data, "start", job->start);
    rks_put_integer(data, "logs", (int64_t)job->log_count);

    rks_node *section = rks_report_section(page->report, "job", "The job");
    rks_node *facts = rks_section_facts(section);
    rks_fact_text(facts, "Command", "%s", *job->command ? job->command : "not recorded");
    rks_fact_text(facts, "Job and user", "%" PRId64 ", user id %" PRId64, job->id, job->uid);
    rks_fact_text(facts, "Started", "%s", date(page, job->start, "%Y-%m-%d %H:%M:%S %Z"));
    rks_fact_text(facts, "Ended", "%s", date(page, job->end, "%Y-%m-%d %H:%M:%S %Z"));
    if (job->hosts.texts.count)
        rks_fact(facts, "Nodes seen", RKS_UNIT_COUNT, (double)job->hosts.texts.count);
    if (job->mpi_seconds > 0)
        rks_fact(facts, "MPI communication, at most", RKS_UNIT_SECONDS, job->mpi_seconds);
    for (size_t i = 0; i < job->log_count && i < NAMED_LOGS && !page->choices->hide_paths; i++)
        rks_fact_text(facts, "Log", "%s", job->logs[i].path);
    if (job->log_count > 1) rks_fact(facts, "Logs in all", RKS_UNIT_COUNT, (double)job->log_count);
    if (job->step_count > 1)
        rks_fact(facts, "Steps, one after another", RKS_UNIT_COUNT, job->step_count);
    rks_fact_text(facts, "Recorder", "%s, log format %s",
                  *job->recorder ? job->recorder : "unknown", job->format);
    if (*job->unrecorded) rks_fact_text(facts, "Layers not watched", "%s", job->unrecorded);
    if (page->choices->filter_count)
        rks_fact_text(facts, "Filtered", "by file name; the heat maps may show all files");
    show_modules(job, section);
}
