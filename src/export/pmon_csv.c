/* Writes each table of a job as a CSV file. */
#include "base/printer.h"
#include "export/pmon.h"
#include "export/pmon_folder.h"
#include "formats/pmon/job.h"
#include "formats/pmon/stream.h"
#include <math.h>
#include <stdlib.h>

typedef struct table {
    FILE *file;
    rks_printer text;
} table;

typedef struct exporter {
    rks_context *ctx;
    const char *output;
    rks_output *folder;
    table spans;
    table io;
    uint64_t *rows; /* so far, by label */
    size_t label_count;
} exporter;

static rks_status open_table(const exporter *out, const char *name, table *opened, rks_error *err)
{
    RKS_TRY(rks_pmon_file_create(out->folder, out->output, name, &opened->file, err));
    return rks_printer_open(&opened->text, opened->file, out->output, err);
}

static rks_status close_table(const exporter *out, table *opened, rks_status status, rks_error *err)
{
    if (status == RKS_OK) status = rks_printer_finish(&opened->text, err);
    rks_printer_release(&opened->text);
    return rks_pmon_file_finish(opened->file, out->output, status, err);
}

/* An unknown value is an empty cell. */
static void print_cells(rks_printer *text, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *at = rks_printer_room(text, RKS_INTEGER_ROOM + 1);
        *at++ = ',';
        text->at = isfinite(values[i]) ? rks_write_number(at, values[i]) : at;
    }
}

#define PRINT_CELLS(text, ...)                                                                     \
    print_cells(text, (double[]){__VA_ARGS__}, RKS_COUNT(((double[]){__VA_ARGS__})))

static void print_row_start(rks_printer *text, const rks_pmon_label *label, uint64_t row)
{
    rks_print_csv_text(text, label->step);
    rks_print(text, ",");
    rks_print_csv_text(text, label->name);
    PRINT_CELLS(text, (double)row);
}

static rks_status next_row(exporter *out, const rks_pmon_label *label, uint64_t *row,
                           rks_error *err)
{
    if (label->index >= out->label_count)
        return rks_fail(err, RKS_ERR_IO, "the input changed while it was read; try again");
    *row = out->rows[label->index]++;
    return rks_check_cancel(out->ctx, err);
}

static rks_status number_span(void *user, rks_pmon_span *span, rks_error *err)
{
    return next_row(user, span->label, &span->tag, err);
}

static void print_clock(rks_printer *text, double start, double duration)
{
    /* The stream has three decimals; rounding keeps the sum from showing binary noise. */
    PRINT_CELLS(text, start, round((start + duration) * 1000) / 1000, duration);
}

static rks_status print_span(void *user, const rks_pmon_span *span, rks_error *err)
{
    rks_printer *text = &((exporter *)user)->spans.text;
    double stop[RKS_PMON_FIELDS];
    for (size_t i = 0; i < RKS_PMON_FIELDS; i++)
        stop[i] = span->finished ? span->stop[i] : NAN;
    print_row_start(text, span->label, span->tag);
    for (size_t i = 0; i <= RKS_PMON_CLOCK; i++) {
        if (i == RKS_PMON_CLOCK) print_clock(text, rks_pmon_cpu(span->start), rks_pmon_cpu(stop));
        print_clock(text, span->start[i], stop[i]);
    }
    for (size_t i = RKS_PMON_VMEM; i < RKS_PMON_FIELDS; i++) {
        double unit = i <= RKS_PMON_MALLOC ? 1024 : 1;
        PRINT_CELLS(text, span->start[i] / unit, stop[i] / unit, (stop[i] - span->start[i]) / unit);
    }
    PRINT_CELLS(text, span->phase == RKS_PMON_EVENT ? (double)span->event : NAN);
    rks_print(text, ",ms,MiB\n");
    return rks_printer_check(text, err);
}

static rks_status print_io(void *user, const rks_pmon_label *label, const double *values,
                           rks_error *err)
{
    exporter *out = user;
    uint64_t row = 0;
    RKS_TRY(next_row(out, label, &row, err));
    print_row_start(&out->io.text, label, row);
    for (const double *v = values; v < values + RKS_PMON_IO_FIELDS; v += RKS_PMON_CLOCK + 1)
        PRINT_CELLS(&out->io.text, v[RKS_PMON_USER], v[RKS_PMON_SYSTEM], v[RKS_PMON_WALL],
                    rks_pmon_cpu(v), v[RKS_PMON_CLOCK]);
    rks_print(&out->io.text, ",us\n");
    return rks_printer_check(&out->io.text, err);
}

static void print_record_headers(exporter *out)
{
    static const char *const clocks[] = {"user", "sys", "real", "cpu", "rt"};
    static const char *const sizes[] = {"vmem", "rss", "mall", "nmall", "nfree"};
    static const char *const transfers[] = {"r", "rr", "w"};
    rks_print(&out->spans.text, "step,comp,row");
    rks_print(&out->io.text, "step,comp,row");
    for (size_t i = 0; i < 3 * RKS_COUNT(clocks); i++) {
        rks_printf(&out->spans.text, ",cpu_%s_%zu", clocks[i / 3], i % 3);
        rks_printf(&out->io.text, ",%s_%s", transfers[i / RKS_COUNT(clocks)],
                   clocks[i % RKS_COUNT(clocks)]);
    }
    for (size_t i = 0; i < 3 * RKS_COUNT(sizes); i++)
        rks_printf(&out->spans.text, ",mem_%s_%zu", sizes[i / 3], i % 3);
    rks_print(&out->spans.text, ",event,time_unit,memory_unit\n");
    rks_print(&out->io.text, ",time_unit\n");
}

/* Reads the stream a second time. The first has warned of any damage. */
static rks_status write_records(rks_context *ctx, const char *path, const rks_pmon_job *job,
                                exporter *out, rks_error *err)
{
    static const rks_pmon_visitor visitor = {RKS_PMON_ROW, number_span, print_span, print_io};
    rks_pmon_labels labels = {0};
    out->label_count = job->labels.all.count;
    out->rows = calloc(out->label_count + 1, sizeof *out->rows);
    if (!out->rows) return rks_fail_memory(err);
    rks_context *quiet = NULL;
    rks_status status = rks_context_copy(ctx, &quiet, err);
    if (status == RKS_OK) status = open_table(out, "spans.csv", &out->spans, err);
    if (status == RKS_OK) status = open_table(out, "io.csv", &out->io, err);
    if (status == RKS_OK) {
        print_record_headers(out);
        status = rks_pmon_visit_file(quiet, path, &labels, &visitor, out, NULL, err);
    }
    status = close_table(out, &out->spans, status, err);
    status = close_table(out, &out->io, status, err);
    rks_pmon_labels_release(&labels);
    rks_context_close(quiet);
    free(out->rows);
    return status;
}

static void print_measure_header(rks_printer *text, const char *prefix)
{
    for (size_t i = 0; i < RKS_COST_COUNT; i++)
        rks_printf(text, ",%s%s", prefix, rks_pmon_measure_terms[i].key);
}

static void print_measures(rks_printer *text, const double *measures)
{
    for (size_t i = 0; i < RKS_COST_COUNT; i++)
        PRINT_CELLS(text, rks_pmon_keyed(measures, i));
}

static void print_phases(const rks_pmon_job *job, rks_printer *text)
{
    rks_print(text, "phase,calls");
    print_measure_header(text, "");
    for (size_t stage = 0; stage < RKS_STAGE_COUNT; stage++) {
        const rks_pmon_cost *cost = &job->account.stages[stage];
        if (cost->calls == 0) continue;
        rks_printf(text, "\n%s", rks_pmon_stage_terms[stage].key);
        PRINT_CELLS(text, cost->calls);
        print_measures(text, cost->total);
    }
}

static void print_components(const rks_pmon_job *job, rks_printer *text)
{
    const rks_pmon_cost unknown = rks_pmon_unknown_cost(0);
    rks_print(text, "name,kind,domain,phase,calls");
    print_measure_header(text, "");
    print_measure_header(text, "total_");
    for (size_t i = 0; i < job->components.count * RKS_STAGE_COUNT; i++) {
        const rks_pmon_component *component = &job->components.items[i / RKS_STAGE_COUNT];
        const rks_pmon_cost *cost = &component->stages[i % RKS_STAGE_COUNT];
        if (cost->calls == 0) continue;
        const char *texts[] = {component->name, component->kind,
                               component->domain ? component->domain : component->kind,
                               rks_pmon_stage_terms[i % RKS_STAGE_COUNT].key};
        for (size_t column = 0; column < RKS_COUNT(texts); column++) {
            rks_print(text, column ? "," : "\n");
            rks_print_csv_text(text, texts[column]);
        }
        PRINT_CELLS(text, cost->calls);
        print_measures(text, job->lacks_self ? unknown.self : cost->self);
        print_measures(text, cost->total);
    }
}

static void print_domains(const rks_pmon_job *job, rks_printer *text)
{
    rks_print(text, "name,cpu_s,cpu_per_event_s,job_cpu_s,vmem_kb_per_event");
    for (size_t i = 0; i < job->domain_costs.count; i++) {
        const rks_pmon_domain_cost *domain = &job->domain_costs.items[i];
        rks_print(text, "\n");
        rks_print_csv_text(text, domain->name);
        PRINT_CELLS(text, rks_pmon_domain_cpu(domain, RKS_IN_EVENTS) / 1000,
                    rks_pmon_per_event(job, domain->cpu[RKS_STAGE_EVENT_LOOP]) / 1000,
                    rks_pmon_domain_cpu(domain, RKS_IN_JOB) / 1000,
                    rks_pmon_per_event(job, domain->loop_vmem));
    }
}

static void print_samples(const char *position, const rks_pmon_samples *samples, rks_printer *text)
{
    rks_printf(text, "%s,cpu_s,wall_s,vmem_kb,rss_kb,pss_kb", position);
    for (size_t i = 0; i < samples->count; i++) {
        const rks_pmon_sample *sample = &samples->items[i];
        rks_print(text, "\n");
        rks_print_number(text, sample->at, "");
        PRINT_CELLS(text, sample->cpu / 1000, sample->wall / 1000, sample->vmem, sample->rss,
                    sample->pss);
    }
}

static void print_events(const rks_pmon_job *job, rks_printer *text)
{
    print_samples("event", &job->events, text);
}

static void print_prmon(const rks_pmon_job *job, rks_printer *text)
{
    print_samples("time_s", &job->prmon_samples, text);
}

static rks_status write_tables(rks_context *ctx, const char *path, const rks_pmon_job *job,
                               exporter *out, rks_error *err)
{
    const struct {
        const char *name;
        void (*print)(const rks_pmon_job *job, rks_printer *text);
        size_t rows;
    } totals[] = {
        {"phases.csv", print_phases, RKS_STAGE_COUNT},
        {"components.csv", print_components, job->components.count},
        {"domains.csv", print_domains, job->domain_costs.count},
        {"events.csv", print_events, job->events.count},
        {"prmon.csv", print_prmon, job->prmon_samples.count},
    };
    for (size_t i = 0; i < RKS_COUNT(totals); i++) {
        if (totals[i].rows == 0) continue;
        table opened = {0};
        rks_status status = open_table(out, totals[i].name, &opened, err);
        if (status == RKS_OK) {
            totals[i].print(job, &opened.text);
            rks_print(&opened.text, "\n");
        }
        RKS_TRY(close_table(out, &opened, status, err));
    }
    if (job->accounts[RKS_FROM_STREAM].file) RKS_TRY(write_records(ctx, path, job, out, err));
    return rks_output_commit(out->folder, err);
}

rks_status rks_pmon_export_csv(rks_context *ctx, const char *path, const char *output,
                               rks_error *err)
{
    exporter out = {.ctx = ctx, .output = output};
    RKS_TRY(rks_pmon_refuse_window(ctx, "csv export", err));
    RKS_TRY(rks_output_begin_folder(output, &out.folder, err));
    rks_pmon_job job;
    rks_status status = rks_pmon_job_load(ctx, &path, 1, &job, err);
    if (status == RKS_OK) status = write_tables(ctx, path, &job, &out, err);
    rks_pmon_job_release(&job);
    rks_output_close(out.folder);
    return status;
}
