/* The time series and the summary of prmon, which watches a job from outside. */
#include "formats/pmon/prmon.h"

#include "base/decimal.h"
#include "formats/pmon/readers.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The columns that are no figure of the job follow those that are. */
enum { UNIX_TIME = RKS_PRMON_FIGURES, CHILD_USER, CHILD_SYSTEM, UNUSED, FOREIGN };
enum { MOST_COLUMNS = 256 };

static const struct column {
    const char *name;
    uint8_t figure;
} COLUMNS[] = {
    {"Time", UNIX_TIME},
    {"wtime", RKS_PRMON_WALL},
    {"utime", RKS_PRMON_USER},
    {"stime", RKS_PRMON_SYSTEM},
    {"vmem", RKS_PRMON_VMEM},
    {"rss", RKS_PRMON_RSS},
    {"pss", RKS_PRMON_PSS},
    {"swap", RKS_PRMON_SWAP},
    {"rchar", RKS_PRMON_READ},
    {"wchar", RKS_PRMON_WRITTEN},
    {"read_bytes", RKS_PRMON_DISK_READ},
    {"write_bytes", RKS_PRMON_DISK_WRITTEN},
    {"rx_bytes", RKS_PRMON_RECEIVED},
    {"tx_bytes", RKS_PRMON_SENT},
    {"nprocs", RKS_PRMON_PROCESSES},
    {"nthreads", RKS_PRMON_THREADS},
    /* Early releases keep the time of children that have ended apart, and have shorter names. */
    {"cutime", CHILD_USER},
    {"cstime", CHILD_SYSTEM},
    {"rbytes", RKS_PRMON_DISK_READ},
    {"wbytes", RKS_PRMON_DISK_WRITTEN},
    {"rx_packets", UNUSED},
    {"tx_packets", UNUSED},
    {"ngpus", UNUSED},
    {"gpufbmem", UNUSED},
    {"gpumempct", UNUSED},
    {"gpusmpct", UNUSED},
};

#define SEPARATORS " \t,;\""

/* Unknown only if both are. */
static double sum_known(double a, double b)
{
    return isnan(a) ? b : isnan(b) ? a : a + b;
}

static void count_children(double *figures)
{
    figures[RKS_PRMON_USER] = sum_known(figures[RKS_PRMON_USER], figures[CHILD_USER]);
    figures[RKS_PRMON_SYSTEM] = sum_known(figures[RKS_PRMON_SYSTEM], figures[CHILD_SYSTEM]);
}

static double cpu_ms(const double *figures)
{
    /* System time alone would make a busy job look idle. */
    return (figures[RKS_PRMON_USER] + fmax(figures[RKS_PRMON_SYSTEM], 0)) * 1000;
}

/* Every figure is a running total or a size, so its peak describes the job. */
static void take_peaks(rks_pmon_job *job, rks_pmon_witness witness, const double *figures)
{
    double *peaks = job->prmon_peaks;
    for (size_t i = 0; i < RKS_PRMON_FIGURES; i++)
        peaks[i] = fmax(peaks[i], figures[i]);
    rks_pmon_cost *whole = &job->accounts[witness].stages[RKS_STAGE_OTHER];
    *whole = rks_pmon_unknown_cost(1);
    whole->total[RKS_COST_CPU] = cpu_ms(peaks);
    whole->total[RKS_COST_WALL] = peaks[RKS_PRMON_WALL] * 1000;
}

static uint8_t figure_named(const char *word, size_t length)
{
    for (const struct column *column = COLUMNS; column < COLUMNS + RKS_COUNT(COLUMNS); column++)
        if (strlen(column->name) == length && strncasecmp(word, column->name, length) == 0)
            return column->figure;
    return FOREIGN;
}

static size_t read_header(const char *line, uint8_t *columns)
{
    size_t count = 0;
    while (count < MOST_COLUMNS && *(line += strspn(line, SEPARATORS "\r"))) {
        size_t length = strcspn(line, SEPARATORS "\r");
        columns[count++] = figure_named(line, length);
        line += length;
    }
    return count;
}

bool rks_prmon_is_header(const char *line)
{
    uint8_t columns[MOST_COLUMNS];
    size_t known = 0;
    bool has_clock = false;
    for (size_t i = read_header(line, columns); i--;) {
        known += columns[i] != FOREIGN;
        has_clock |= columns[i] == UNIX_TIME || columns[i] == RKS_PRMON_WALL;
    }
    return has_clock && known >= 2;
}

static bool read_row(char *at, const uint8_t *columns, size_t count, double *figures)
{
    for (size_t i = 0; i < UNUSED; i++)
        figures[i] = NAN;
    for (size_t i = 0; i < count; i++) {
        char *word = at + strspn(at, SEPARATORS);
        if (columns[i] >= UNUSED) {
            if (!*word) return false;
            at = word + strcspn(word, SEPARATORS);
            continue;
        }
        figures[columns[i]] = rks_read_decimal(word, &at);
        if (at == word || !isfinite(figures[columns[i]]) || !strchr(SEPARATORS, *at)) return false;
        /* prmon writes whole numbers, so 9.000 is more likely a spreadsheet's nine thousand. */
        if (at - word > 4 && at[-4] == '.') return false;
    }
    return at[strspn(at, SEPARATORS)] == '\0';
}

rks_status rks_pmon_read_prmon(rks_context *ctx, rks_pmon_source *source, rks_pmon_job *job,
                               rks_error *err)
{
    rks_pmon_line line;
    do
        RKS_TRY(rks_pmon_source_line(source, &line, err));
    while (line.text && !rks_prmon_is_header(line.text));
    uint8_t columns[MOST_COLUMNS];
    size_t count = line.text ? read_header(line.text, columns) : 0;
    double first_time = NAN;
    for (;;) {
        RKS_TRY(rks_pmon_source_line(source, &line, err));
        if (!line.text) break;
        double figures[UNUSED];
        if (!read_row(line.text, columns, count, figures)) {
            rks_pmon_source_blame(source, line.number,
                                  "expected %zu numbers without thousands separators; skipped",
                                  count);
            continue;
        }
        if (isnan(first_time)) first_time = figures[UNIX_TIME];
        if (isnan(figures[RKS_PRMON_WALL]))
            figures[RKS_PRMON_WALL] = figures[UNIX_TIME] - first_time;
        count_children(figures);
        take_peaks(job, RKS_FROM_PRMON, figures);
        rks_pmon_sample sample = {.at = figures[RKS_PRMON_WALL],
                                  .cpu = cpu_ms(figures),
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
    double figures[UNUSED];
    for (size_t i = 0; i < UNUSED; i++)
        figures[i] = NAN;
    const json_object *peaks = rks_pmon_json_object(document, "Max");
    for (const struct column *column = COLUMNS; column < COLUMNS + RKS_COUNT(COLUMNS); column++)
        if (column->figure < UNUSED)
            figures[column->figure] =
                fmax(figures[column->figure], rks_pmon_json_number(peaks, column->name));
    count_children(figures);
    take_peaks(job, RKS_FROM_PRMON_SUMMARY, figures);
    const json_object *cpu = rks_pmon_json_object(rks_pmon_json_object(document, "HW"), "cpu");
    const json_object *prmon = rks_pmon_json_object(document, "prmon");
    RKS_TRY(rks_pmon_job_note(job, "Processor", rks_pmon_json_text(cpu, "ModelName"), err));
    return rks_pmon_job_note(job, "prmon version", rks_pmon_json_text(prmon, "Version"), err);
}
