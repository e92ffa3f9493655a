/* The verdict: how long I/O held the job up, or why the logs cannot say. */
#include "analysis/io/show.h"

#include <math.h>
#include <string.h>

static const char *time_by_layer(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *list = "";
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++)
        if (job->outer_seconds[layer] > 0.01 * job->io_seconds)
            list =
                rks_io_text(page, "%s%s%s %s", list, *list ? ", " : "", rks_io_layer_names[layer],
                            rks_seconds(job->outer_seconds[layer]).text);
    return list;
}

const char *rks_io_doubt_text(rks_io_doubt doubt)
{
    static const char *const texts[] = {
        [RKS_IO_DOUBT_DAMAGED] = "the log is damaged",
        [RKS_IO_DOUBT_PARTIAL] = "the log is partial",
        [RKS_IO_DOUBT_UNSEEN] = "some of the I/O was not seen",
        [RKS_IO_DOUBT_EXCLUDED] = "much of the I/O is on excluded paths",
        [RKS_IO_DOUBT_TURNS] = "the log cannot tell how far the processes' I/O overlaps"};
    return texts[doubt];
}

/* A narrower range, as a share of its upper end, is not worth a reader's attention. */
static const double SHOWN_RANGE = 0.25;

static const char *how_long(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *who = job->turns.seconds > 0 ? ", as ranks take turns"
                      : job->processes > 1   ? " on the slowest rank"
                                             : "";
    if (isnan(job->run_time))
        return rks_io_text(page, "%s%s", rks_seconds(job->io_seconds).text, who);
    rks_figure run = rks_seconds(job->run_time);
    bool is_range = job->most_seconds - job->least_seconds > SHOWN_RANGE * job->most_seconds;
    if (is_range && !page->diagnosis->negligible)
        return rks_io_text(page, "between %s and %s of the %s run (%s to %s)",
                           rks_seconds(job->least_seconds).text,
                           rks_seconds(job->most_seconds).text, run.text,
                           rks_percent(job->least_seconds / job->run_time).text,
                           rks_percent(job->most_seconds / job->run_time).text);
    return rks_io_text(page, "%s%s of the %s run (%s)%s",
                       job->impossible_seconds > 0 ? "up to " : "",
                       rks_seconds(job->io_seconds).text, run.text,
                       rks_percent(page->diagnosis->io_share).text, who);
}

static const char *subject(const rks_io_page *page)
{
    return page->choices->filter_count ? "I/O on the chosen files" : "I/O";
}

/* For I/O that is negligible: whether it would not be in a longer run of the same kind. */
static bool is_only_short(const rks_io_page *page)
{
    return page->diagnosis->io_share >= page->choices->thresholds.negligible_share;
}

static const char *give_all_clear(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    bool is_short = job->io_seconds < page->choices->thresholds.negligible_seconds;
    rks_finding finding = {"io_negligible", RKS_LEVEL_OK, .leads = true};
    finding.advice = "Nothing to fix in this run's I/O. If the job is slow, record a trace to see "
                     "its computation and communication, and report on that.";
    finding.example = "rankscope record --trace -- COMMAND";
    if (is_short && page->diagnosis->lost_seconds > 0) {
        finding.advice =
            "This run is too short for it to matter, but what follows would in a longer one.";
        finding.example = NULL;
    }
    if (page->choices->filter_count) {
        finding.advice =
            "The name filter hides the other files. Report without it to judge the job.";
        finding.example = NULL;
    }
    const char *verdict =
        job->uses.count == 0
            ? "I/O is not your problem, as far as the log can tell: it has no file accesses."
            : rks_io_text(page, "%s is not your problem%s: it takes %s%s.", subject(page),
                          is_only_short(page) ? " in a run this short" : "", how_long(page),
                          is_short ? "" : ", and no tuning can gain more");
    rks_report_finding(page->report, &finding, "%s", verdict);
    return verdict;
}

/* That no rule fits is no evidence that all is well. A fair rate is. */
static void show_remainder(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const rks_io_sums *mpiio = &job->layer_sums[RKS_IO_MPIIO];
    double rest = job->io_seconds - page->diagnosis->lost_seconds;
    double bytes = rks_io_both(job->outer_sums.bytes);
    if (rest < 0.5 * job->io_seconds) return;
    if (bytes < rest * page->choices->thresholds.slow_rate) {
        rks_finding finding = {
            "unexplained_time", RKS_LEVEL_WARN, 0,
            "The storage may be slow or busy: run again, and compare. A trace of "
            "the requests shows which ones were slow.",
            "rankscope record --dxt -- COMMAND"};
        rks_report_finding(
            page->report, &finding,
            "%s of the I/O time fit no known cause, but are far too long for %s: that "
            "is only %s/s.",
            rks_seconds(rest).text, rks_bytes(bytes).text, rks_bytes(bytes / rest).text);
        return;
    }
    bool could_overlap = job->outer_seconds[RKS_IO_MPIIO] > 0.5 * job->io_seconds &&
                         rks_io_both(mpiio->nonblocking) == 0 &&
                         job->run_time - job->io_seconds > 0.5 * rest;
    rks_finding finding = {"plain_transfer", RKS_LEVEL_INFO};
    finding.advice =
        job->outer_sums.seconds[RKS_IO_READ] > job->outer_sums.seconds[RKS_IO_WRITE]
            ? "Read less data: only the parts that are needed, in lower precision or compressed."
            : "Move less data: output less often, in lower precision or compressed.";
    if (could_overlap) {
        finding.advice = rks_io_text(page,
                                     "%s All MPI-IO calls block; non-blocking ones could "
                                     "overlap with computation.",
                                     finding.advice);
        finding.example = rks_io_text(
            page,
            "MPI_File_i%s_at_all(file, offset, data, count, type, &request);\n"
            "compute();\nMPI_Wait(&request, &status);",
            mpiio->seconds[RKS_IO_WRITE] > mpiio->seconds[RKS_IO_READ] ? "write" : "read");
    }
    rks_report_finding(page->report, &finding,
                       "%s of the I/O time shows no fault: it is what moving %s takes, at %s/s.",
                       rks_seconds(rest).text, rks_bytes(bytes).text, rks_bytes(bytes / rest).text);
}

/* A rank's workers count where the recorder saw them do I/O. */
static double count_processes(const rks_io_job *job)
{
    double count = 0;
    for (const rks_io_log *log = job->logs; log < job->logs + job->log_count; log++)
        count += (double)log->supplement.processes.count;
    return fmax(count, (double)job->processes);
}

void rks_io_show_verdict(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const rks_io_diagnosis *diagnosis = page->diagnosis;
    rks_io_cause cause = rks_io_main_cause(diagnosis);
    rks_node *headline = rks_report_headline(page->report);
    const char *verdict;
    bool all_filtered = job->files.count == 0 && job->file_index.count > 0;
    bool is_more = rks_io_misses_time(diagnosis);
    if (all_filtered) {
        verdict = "None: the name filter leaves no file.";
        rks_fact_text(headline, "Verdict", "%s", verdict);
    } else if (is_more && diagnosis->seems_negligible) {
        verdict = rks_io_text(page, "None: %s. The I/O that is known takes %s.",
                              rks_io_doubt_text(diagnosis->doubt), how_long(page));
        rks_fact_text(headline, "Verdict", "%s", verdict);
    } else if (diagnosis->negligible) {
        verdict = give_all_clear(page);
        rks_fact_text(headline, "Verdict", "%s is not your problem%s", subject(page),
                      is_only_short(page) ? " in a run this short" : "");
    } else {
        verdict = rks_io_text(
            page, "%s takes %s%s.", subject(page), how_long(page),
            is_more ? rks_io_text(page, ", or more, since %s", rks_io_doubt_text(diagnosis->doubt))
                    : "");
        rks_fact_text(headline, "Verdict", "%s", verdict);
        if (!diagnosis->seems_negligible) show_remainder(page);
    }
    rks_fact(headline, "Run time", RKS_UNIT_SECONDS, job->run_time);
    rks_fact(headline, "I/O time", RKS_UNIT_SECONDS, job->io_seconds);
    const char *layers = time_by_layer(page);
    if (strchr(layers, ',')) rks_fact_text(headline, "By layer", "%s", layers);
    if (diagnosis->lost_seconds > 0)
        rks_fact(headline, "Could be saved, at most", RKS_UNIT_SECONDS, diagnosis->lost_seconds);
    double processes = count_processes(job);
    if (processes > (double)job->processes && job->processes > 1)
        rks_fact(headline, "Ranks", RKS_UNIT_COUNT, (double)job->processes);
    rks_fact(headline, "Processes", RKS_UNIT_COUNT, processes);
    rks_fact(headline, "Read", RKS_UNIT_BYTES, job->outer_sums.bytes[RKS_IO_READ]);
    rks_fact(headline, "Written", RKS_UNIT_BYTES, job->outer_sums.bytes[RKS_IO_WRITE]);

    rks_node *data = rks_report_data(page->report);
    rks_put_integer(data, "ranks", job->processes);
    rks_put_number(data, "duration_s", job->run_time);
    rks_node *node = rks_put_object(data, "verdict");
    rks_put_text(node, "summary", verdict);
    rks_put_bool(node, "negligible", diagnosis->negligible && !all_filtered);
    rks_put_number(node, "io_s", job->io_seconds);
    rks_put_number(node, "io_least_s", job->least_seconds);
    rks_put_number(node, "io_most_s", job->most_seconds);
    if (diagnosis->doubt) rks_put_text(node, "doubt", rks_io_doubt_text(diagnosis->doubt));
    rks_put_number(node, "io_share", diagnosis->io_share);
    rks_put_number(node, "lost_s", diagnosis->lost_seconds);
    rks_put_integer(node, "slowest_rank", job->slowest_rank);
    if (cause != RKS_IO_CAUSES) rks_put_text(node, "cause", rks_io_causes[cause].id);
}
