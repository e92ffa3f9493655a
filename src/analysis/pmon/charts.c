/* The report's pictures: memory and CPU over the job, and the call graph. */
#include "analysis/pmon/describe.h"
#include "analysis/pmon/leaks.h"
#include <math.h>
#include <stdlib.h>

enum { CHART_POINTS = 500 };

/* A narrower frame could not be seen. */
static const double THINNEST_FRAME = 1.0 / 2000;

typedef double sample_fn(const rks_pmon_sample *sample);

static double vmem_bytes(const rks_pmon_sample *sample)
{
    return sample->vmem * 1024;
}

static double rss_bytes(const rks_pmon_sample *sample)
{
    return sample->rss * 1024;
}

static double pss_bytes(const rks_pmon_sample *sample)
{
    return sample->pss * 1024;
}

static double cpu_seconds(const rks_pmon_sample *sample)
{
    return sample->cpu / 1000;
}

/* Each point is the highest of its run of samples, so that no peak is lost. */
static void add_series(rks_node *chart, const char *name, const rks_pmon_samples *samples,
                       sample_fn *value, double baseline)
{
    double x[CHART_POINTS];
    double y[CHART_POINTS];
    size_t stride = (samples->count + CHART_POINTS - 1) / CHART_POINTS;
    size_t count = 0;
    for (size_t start = 0; start < samples->count; start += stride) {
        const rks_pmon_sample *highest = &samples->items[start];
        for (size_t i = start; i < RKS_MIN(start + stride, samples->count); i++)
            if (value(&samples->items[i]) > value(highest)) highest = &samples->items[i];
        x[count] = highest->at;
        y[count] = value(highest) - baseline;
        count += isfinite(x[count]) && isfinite(y[count]);
    }
    if (count) rks_chart_series(chart, name, x, y, count);
}

static void chart_memory(rks_node *section, const char *title, rks_column x,
                         const rks_pmon_samples *samples)
{
    rks_node *chart = rks_section_chart(section, title, RKS_CHART_LINES, x,
                                        (rks_column){"Memory", RKS_UNIT_BYTES});
    add_series(chart, "Vmem", samples, vmem_bytes, 0);
    add_series(chart, "RSS", samples, rss_bytes, 0);
    add_series(chart, "PSS", samples, pss_bytes, 0);
}

void rks_pmon_show_events(const rks_pmon_job *job, rks_report *report)
{
    if (job->events.count == 0) return;
    const rks_column event = {"Event", RKS_UNIT_COUNT};
    rks_node *section = rks_report_section(report, "memory", "Memory over events");
    rks_node *facts = rks_section_facts(section);
    rks_fact(facts, "Vmem at the first event", RKS_UNIT_BYTES, vmem_bytes(job->events.items));
    rks_fact(facts, "Vmem at the last event", RKS_UNIT_BYTES,
             vmem_bytes(&job->events.items[job->events.count - 1]));
    rks_fact(facts, "Growth per later event", RKS_UNIT_BYTES, rks_pmon_job_growth(job) * 1024);
    chart_memory(section, "Memory", event, &job->events);
    /* A leak is too small a part of all memory to show in the chart above. */
    rks_node *growth = rks_section_chart(section, "Growth since the first event", RKS_CHART_LINES,
                                         event, (rks_column){"Growth", RKS_UNIT_BYTES});
    add_series(growth, "Vmem", &job->events, vmem_bytes, vmem_bytes(job->events.items));
    add_series(growth, "RSS", &job->events, rss_bytes, rss_bytes(job->events.items));
    if (isnan(job->events.items[0].cpu)) return;
    add_series(rks_section_chart(section, "CPU time of each event", RKS_CHART_POINTS, event,
                                 (rks_column){"CPU", RKS_UNIT_SECONDS}),
               "CPU", &job->events, cpu_seconds, 0);
}

void rks_pmon_show_prmon(const rks_pmon_job *job, rks_report *report)
{
    static const struct {
        const char *key;
        rks_column what;
        double scale;
    } figures[RKS_PRMON_FIGURES] = {
        {"wall_s", {"Wall time", RKS_UNIT_SECONDS}, 1},
        {"user_s", {"User CPU", RKS_UNIT_SECONDS}, 1},
        {"system_s", {"System CPU", RKS_UNIT_SECONDS}, 1},
        {"peak_vmem_kb", {"Peak vmem", RKS_UNIT_BYTES}, 1024},
        {"peak_rss_kb", {"Peak RSS", RKS_UNIT_BYTES}, 1024},
        {"peak_pss_kb", {"Peak PSS", RKS_UNIT_BYTES}, 1024},
        {"peak_swap_kb", {"Peak swap", RKS_UNIT_BYTES}, 1024},
        {"bytes_read", {"Read", RKS_UNIT_BYTES}, 1},
        {"bytes_written", {"Written", RKS_UNIT_BYTES}, 1},
        {"disk_bytes_read", {"Read from disk", RKS_UNIT_BYTES}, 1},
        {"disk_bytes_written", {"Written to disk", RKS_UNIT_BYTES}, 1},
        {"bytes_received", {"Received by the host", RKS_UNIT_BYTES}, 1},
        {"bytes_sent", {"Sent by the host", RKS_UNIT_BYTES}, 1},
        {"processes", {"Most processes", RKS_UNIT_COUNT}, 1},
        {"threads", {"Most threads", RKS_UNIT_COUNT}, 1},
    };
    if (!job->accounts[RKS_FROM_PRMON].file && !job->accounts[RKS_FROM_PRMON_SUMMARY].file) return;
    rks_node *data = rks_put_object(rks_report_data(report), "prmon");
    rks_node *section = rks_report_section(report, "prmon", "All processes, as prmon saw them");
    rks_node *facts = rks_section_facts(section);
    for (size_t i = 0; i < RKS_PRMON_FIGURES; i++) {
        double peak = job->prmon_peaks[i];
        rks_put_number(data, figures[i].key, peak);
        if (!isnan(peak))
            rks_fact(facts, figures[i].what.title, figures[i].what.unit, peak * figures[i].scale);
    }
    if (job->prmon_samples.count == 0) return;
    const rks_column time = {"Time", RKS_UNIT_SECONDS};
    chart_memory(section, "Memory over time", time, &job->prmon_samples);
    add_series(rks_section_chart(section, "CPU time so far", RKS_CHART_LINES, time,
                                 (rks_column){"CPU", RKS_UNIT_SECONDS}),
               "CPU", &job->prmon_samples, cpu_seconds, 0);
}

typedef struct frame {
    uint32_t first_child;
    uint32_t next_sibling;
    double children_cpu;
    double cpu;
} frame;

/* Children come after their parents, so going backwards links and sums them in one pass. The frame
 * after the paths' own stands for the job. */
static void link_frames(const rks_pmon_job *job, frame *frames)
{
    for (size_t i = 0; i <= job->paths.count; i++)
        frames[i].first_child = RKS_NONE;
    for (size_t i = job->paths.count; i--;) {
        const rks_pmon_path *path = &job->paths.items[i];
        frame *parent = &frames[path->parent == RKS_NONE ? job->paths.count : path->parent];
        frames[i].cpu =
            fmax(path->total[RKS_PMON_USER] + path->total[RKS_PMON_SYSTEM], frames[i].children_cpu);
        frames[i].next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
        parent->children_cpu += frames[i].cpu;
    }
}

rks_status rks_pmon_show_call_graph(const rks_pmon_job *job, rks_report *report, rks_error *err)
{
    if (job->paths.count == 0) return RKS_OK;
    frame *frames = calloc(job->paths.count + 1, sizeof *frames);
    if (!frames) return rks_fail_memory(err);
    link_frames(job, frames);
    const frame *whole = &frames[job->paths.count];
    rks_node *flame = rks_section_flame(rks_report_section(report, "calls", "Call graph"),
                                        "CPU time by caller", RKS_UNIT_SECONDS);
    unsigned depth = 0;
    for (uint32_t at = whole->first_child; at != RKS_NONE;) {
        const rks_pmon_path *path = &job->paths.items[at];
        bool visible = frames[at].cpu > whole->children_cpu * THINNEST_FRAME;
        if (visible)
            rks_flame_frame(flame, depth,
                            path->label->is_slice ? rks_pmon_stage_terms[path->stage].title
                                                  : path->label->name,
                            frames[at].cpu / 1000);
        if (visible && frames[at].first_child != RKS_NONE) {
            at = frames[at].first_child;
            depth++;
            continue;
        }
        for (; depth && frames[at].next_sibling == RKS_NONE; depth--)
            at = job->paths.items[at].parent;
        at = frames[at].next_sibling;
    }
    free(frames);
    return RKS_OK;
}
