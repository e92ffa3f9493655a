/* The verdict and the findings. */
#include "analysis/io/show.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAMED_FILES = 2, NAMED_RANKS = 5 };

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

static const char *how_long(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *who = job->processes > 1 ? " on the slowest rank" : "";
    if (isnan(job->run_time))
        return rks_io_text(page, "%s%s", rks_seconds(job->io_seconds).text, who);
    return rks_io_text(page, "%s%s of the %s run (%s)%s",
                       job->impossible_seconds > 0 && !job->void_meta_seconds ? "up to " : "",
                       rks_seconds(job->io_seconds).text, rks_seconds(job->run_time).text,
                       rks_percent(page->diagnosis->io_share).text, who);
}

static const char *subject(const rks_io_page *page)
{
    return page->choices->filter_count ? "I/O on the chosen files" : "I/O";
}

static const char *reassure(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    bool is_short = job->io_seconds < page->choices->thresholds.negligible_seconds;
    bool only_short = page->diagnosis->io_share >= page->choices->thresholds.negligible_share;
    bool partial = rks_io_is_partial(job);
    rks_finding finding = {"io_negligible", RKS_LEVEL_OK, .leads = true};
    finding.advice = is_short ? "Nothing to fix in this run's I/O."
                              : "Look at computation and communication instead: record a trace, "
                                "and give that to 'rankscope report'.";
    if (is_short && page->diagnosis->lost_seconds > 0)
        finding.advice =
            "This run is too short for it to matter, but what follows would in a longer one.";
    if (page->choices->filter_count)
        finding.advice =
            "The name filter hides the other files. Report without it to judge the job.";
    const char *verdict =
        job->uses.count == 0
            ? "I/O is not your problem, as far as the log can tell: it has no file accesses."
            : rks_io_text(page, "%s is not your problem%s%s: it takes %s%s.", subject(page),
                          only_short ? " in a run this short" : "",
                          partial ? ", as far as this partial log can tell" : "", how_long(page),
                          is_short || partial ? "" : ", and no tuning can gain more");
    rks_report_finding(page->report, &finding, "%s", verdict);
    return verdict;
}

static void praise(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const rks_io_sums *mpiio = &job->layer_sums[RKS_IO_MPIIO];
    double rest = job->io_seconds - page->diagnosis->lost_seconds;
    if (rest < 0.5 * job->io_seconds) return;
    bool could_overlap = job->outer_seconds[RKS_IO_MPIIO] > 0.5 * job->io_seconds &&
                         rks_io_both(mpiio->nonblocking) == 0 &&
                         job->run_time - job->io_seconds > 0.5 * rest;
    rks_finding finding = {"plain_transfer", RKS_LEVEL_INFO};
    finding.advice = "Move less data: output less often, in lower precision or compressed.";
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
    double bytes = rks_io_both(job->outer_sums.bytes);
    rks_report_finding(page->report, &finding,
                       "%s of the I/O time shows no fault: it is what moving %s takes, at %s/s.",
                       rks_seconds(rest).text, rks_bytes(bytes).text, rks_bytes(bytes / rest).text);
}

void rks_io_show_verdict(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const rks_io_diagnosis *diagnosis = page->diagnosis;
    rks_io_cause cause = rks_io_main_cause(diagnosis);
    rks_node *headline = rks_report_headline(page->report);
    const char *verdict;
    bool all_filtered = job->files.count == 0 && job->file_index.count > 0;
    if (all_filtered) {
        verdict = "None: the name filter leaves no file.";
        rks_fact_text(headline, "Verdict", "%s", verdict);
    } else if (job->damaged && diagnosis->negligible) {
        verdict = rks_io_text(page, "None: the log is damaged. What is left of it shows %s.",
                              how_long(page));
        rks_fact_text(headline, "Verdict", "%s", verdict);
    } else if (diagnosis->negligible) {
        verdict = reassure(page);
        rks_fact_text(headline, "Verdict", "%s is not your problem", subject(page));
    } else {
        verdict = rks_io_text(page, "%s takes %s.", subject(page), how_long(page));
        rks_fact_text(headline, "Verdict", "%s", verdict);
        praise(page);
    }
    rks_fact(headline, "Run time", RKS_UNIT_SECONDS, job->run_time);
    rks_fact(headline, "I/O time", RKS_UNIT_SECONDS, job->io_seconds);
    const char *layers = time_by_layer(page);
    if (strchr(layers, ',')) rks_fact_text(headline, "By layer", "%s", layers);
    if (diagnosis->lost_seconds > 0)
        rks_fact(headline, "Could be saved, at most", RKS_UNIT_SECONDS, diagnosis->lost_seconds);
    rks_fact(headline, "Processes", RKS_UNIT_COUNT, (double)job->processes);
    rks_fact(headline, "Read", RKS_UNIT_BYTES, job->outer_sums.bytes[RKS_IO_READ]);
    rks_fact(headline, "Written", RKS_UNIT_BYTES, job->outer_sums.bytes[RKS_IO_WRITE]);

    rks_node *data = rks_report_data(page->report);
    rks_put_integer(data, "ranks", job->processes);
    rks_put_number(data, "duration_s", job->run_time);
    rks_node *node = rks_put_object(data, "verdict");
    rks_put_text(node, "summary", verdict);
    rks_put_bool(node, "negligible", diagnosis->negligible && !job->damaged && !all_filtered);
    rks_put_number(node, "io_s", job->io_seconds);
    rks_put_number(node, "io_share", diagnosis->io_share);
    rks_put_number(node, "lost_s", diagnosis->lost_seconds);
    rks_put_integer(node, "slowest_rank", job->slowest_rank);
    if (cause != RKS_IO_CAUSES) rks_put_text(node, "cause", rks_io_causes[cause].id);
}

static const char *and_more(rks_io_page *page, size_t count, size_t named)
{
    if (count <= named) return "";
    return rks_io_text(page, " and %s more", rks_count((double)(count - named)).text);
}

static void name_files(rks_io_page *page, const rks_io_blame *uses, const char *summary,
                       rks_node *node)
{
    const rks_io_job *job = page->job;
    rks_put_integer(node, "file_count", (int64_t)uses->count);
    rks_node *list = rks_put_list(node, "files");
    const char *names = "";
    for (size_t i = 0; i < uses->listed; i++) {
        const rks_io_use *use = &job->uses.items[uses->worst[i].which];
        const char *name = job->files.items[use->file].name;
        rks_node *file = rks_put_object(list, NULL);
        rks_put_text(file, "name", name);
        rks_put_text(file, "layer", rks_io_layer_names[use->layer]);
        rks_put_number(file, "seconds", uses->worst[i].seconds);
        if (i < NAMED_FILES)
            names = rks_io_text(page, "%s%s%s (%s)", names, i ? ", " : "", name,
                                rks_seconds(uses->worst[i].seconds).text);
    }
    const char *first = job->files.items[job->uses.items[uses->worst[0].which].file].name;
    if (uses->count == 1 && strstr(summary, first)) return;
    rks_finding_evidence(node, "File%s: %s%s", uses->count > 1 ? "s" : "", names,
                         and_more(page, uses->count, NAMED_FILES));
}

static void name_ranks(rks_io_page *page, const rks_io_finding *finding, rks_node *node)
{
    const rks_io_blame *ranks = &finding->ranks;
    rks_put_integer(node, "rank_count", (int64_t)ranks->count);
    rks_node *list = rks_put_list(node, "ranks");
    const char *numbers = "";
    for (size_t i = 0; i < ranks->listed; i++) {
        rks_put_integer(list, NULL, ranks->worst[i].which);
        if (i < NAMED_RANKS)
            numbers =
                rks_io_text(page, "%s%s%" PRId64, numbers, i ? ", " : "", ranks->worst[i].which);
    }
    const char *who = "";
    if (ranks->listed && page->job->processes > 1)
        who = rks_io_text(page, "Worst rank%s: %s%s. ", ranks->count > 1 ? "s" : "", numbers,
                          and_more(page, ranks->count, NAMED_RANKS));
    if (finding->end > 0) {
        rks_finding_moment(node, finding->begin, finding->end,
                           ranks->listed ? ranks->worst[0].which : -1);
        rks_finding_evidence(node, "%sWhen: from %s to %s after the start.", who,
                             rks_seconds(finding->begin).text, rks_seconds(finding->end).text);
    } else if (*who) {
        rks_finding_evidence(node, "%s", who);
    }
}

static void name_places(const rks_io_page *page, rks_io_cause cause, rks_node *node)
{
    bool hosts = cause == RKS_IO_SLOW_HOST;
    const rks_io_blame *culprits =
        hosts ? &page->diagnosis->hosts.culprits : &page->diagnosis->osts.culprits;
    rks_node *list = rks_put_list(node, hosts ? "hosts" : "osts");
    for (size_t i = 0; i < culprits->listed; i++) {
        if (hosts)
            rks_put_text(list, NULL, page->job->hosts.texts.items[culprits->worst[i].which]);
        else
            rks_put_integer(list, NULL, culprits->worst[i].which);
    }
}

void rks_io_show_findings(rks_io_page *page)
{
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const rks_io_finding *finding = &page->diagnosis->findings[cause];
        const rks_io_cause_info *info = &rks_io_causes[cause];
        if (!finding->listed) continue;
        rks_io_story story = rks_io_tell(page, cause);
        rks_node *node = rks_report_finding(
            page->report,
            &(rks_finding){info->id, finding->level, finding->seconds, story.advice, story.example},
            "%s", story.summary);
        for (size_t i = 0; i < RKS_COUNT(story.evidence) && story.evidence[i]; i++)
            rks_finding_evidence(node, "%s", story.evidence[i]);
        name_files(page, &finding->uses, story.summary, node);
        name_ranks(page, finding, node);
        if (cause <= RKS_IO_SLOW_HOST) name_places(page, cause, node);
        rks_finding_evidence(node, "Cost (%s): %s.", info->basis, info->formula);
        rks_put_text(node, "owner", info->owner);
        rks_put_text(node, "basis", info->basis);
        rks_put_text(node, "formula", info->formula);
        rks_put_text(node, "counters", info->counters);
    }
}
