/* The time series and the summary of prmon, which watches a job from outside. */
#include "base/decimal.h"
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNIX_TIME = RKS_PRMON_FIGURES, IGNORED, MOST_COLUMNS = 256 };

static const char *const COLUMNS[IGNORED] = {
    "wtime", "utime",      "stime",       "vmem",     "rss",      "pss",    "swap",     "rchar",
    "wchar", "read_bytes", "write_bytes", "rx_bytes", "tx_bytes", "nprocs", "nthreads", "Time"};

#define SEPARATORS " \t,;\""

/* Every figure is a running total or a size, so its peak describes the job. */
static void take_peaks(rks_pmon_job *job, rks_pmon_witness witness, const double *figures)
{
    double *peaks = job->prmon_peaks;
    for (size_t i = 0; i < RKS_PRMON_FIGURES; i++)
        peaks[i] = fmax(peaks[i], figures[i]);
    rks_pmon_cost *whole = &job->accounts[witness].stages[RKS_STAGE_OTHER];
    *whole = rks_pmon_unknown_cost(1);
    whole->total[RKS_COST_CPU] = (peaks[RKS_PRMON_USER] + peaks[RKS_PRMON_SYSTEM]) * 1000;
    whole->total[RKS_COST_WALL] = peaks[RKS_PRMON_WALL] * 1000;
}

static size_t read_header(char *line, uint8_t *columns)
{
    size_t count = 0;
    for (const char *word; count < MOST_COLUMNS && (word = strsep(&line, SEPARATORS));) {
        if (!word[0]) continue;
        uint8_t column = 0;
        while (column < IGNORED && strcasecmp(word, COLUMNS[column]) != 0)
            column++;
        columns[count++] = column;
    }
    return count;
}

static bool read_row(char *at, const uint8_t *columns, size_t count, double *figures)
{
    for (size_t i = 0; i <= IGNORED; i++)
        figures[i] = NAN;
    for (size_t i = 0; i < count; i++) {
        char *word = at + strspn(at, SEPARATORS);
        if (columns[i] == IGNORED && *word) {
            at = word + strcspn(word, SEPARATORS);
            continue;
        }
        figures[columns[i]] = rks_read_decimal(word, &at);
        if (at == word || !isfinite(figures[columns[i]]) || !strchr(SEPARATORS, *at)) return false;
    }
    return at[strspn(at, SEPARATORS)] == '\0';
}

rks_status rks_pmon_read_prmon(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                               rks_error *err)
{
    rks_pmon_line line;
    RKS_TRY(rks_pmon_source_line(source, &line, err));
    uint8_t columns[MOST_COLUMNS];
    size_t count = read_header(line.text, columns);
    double first_time = NAN;
    for (;;) {
        RKS_TRY(rks_pmon_source_line(source, &line, err));
        if (!line.text) break;
        double figures[IGNORED + 1];
        if (!read_row(line.text, columns, count, figures)) {
            rks_pmon_source_blame(source, line.number, "expected %zu numbers; skipped", count);
            continue;
        }
        if (isnan(first_time)) first_time = figures[UNIX_TIME];
        if (isnan(figures[RKS_PRMON_WALL]))
            figures[RKS_PRMON_WALL] = figures[UNIX_TIME] - first_time;
        take_peaks(job, RKS_FROM_PRMON, figures);
        rks_pmon_sample sample = {.at = figures[RKS_PRMON_WALL],
                                  .cpu =
                                      (figures[RKS_PRMON_USER] + figures[RKS_PRMON_SYSTEM]) * 1000,
                                  .wall = figures[RKS_PRMON_WALL] * 1000,
                                  .vmem = figures[RKS_PRMON_VMEM],
                                  .rss = figures[RKS_PRMON_RSS],
                                  .pss = figures[RKS_PRMON_PSS]};
        if (!rks_array_push(&job->prmon_samples, sample)) return rks_fail_memory(err);
    }
    if (job->prmon_samples.count == 0)
        rks_warn_damage(ctx, "%s: the time series has no rows", rks_pmon_source_name(source));
    return RKS_OK;
}

rks_status rks_pmon_read_prmon_summary(const json_object *document, rks_pmon_job *job,
                                       rks_error *err)
{
    double figures[RKS_PRMON_FIGURES];
    for (size_t i = 0; i < RKS_PRMON_FIGURES; i++)
        figures[i] = rks_pmon_json_number(rks_pmon_json_object(document, "Max"), COLUMNS[i]);
    take_peaks(job, RKS_FROM_PRMON_SUMMARY, figures);
    const json_object *cpu = rks_pmon_json_object(rks_pmon_json_object(document, "HW"), "cpu");
    const json_object *prmon = rks_pmon_json_object(document, "prmon");
    RKS_TRY(rks_pmon_job_note(job, "Processor", rks_pmon_json_text(cpu, "ModelName"), err));
    return rks_pmon_job_note(job, "prmon version", rks_pmon_json_text(prmon, "Version"), err);
}
