/* Did the tuning help? Two jobs side by side. */
#include "analysis/io/commands.h"

#include "analysis/io/groups.h"
#include "analysis/io/locate.h"
#include "analysis/io/show.h"
#include "base/budget.h"
#include "report/compare.h"
#include <math.h>
#include <string.h>

enum { LISTED_FILES = 100, TERMINAL_ROWS = 10 };

typedef struct run {
    rks_io_found logs;
    rks_io_job job;
    rks_io_diagnosis diagnosis;
    rks_io_page page;
} run;

static void show_figures(rks_report *report, const run runs[2])
{
    rks_change times[2 + RKS_IO_LAYERS] = {{"Run time"}, {"I/O time"}};
    rks_change bytes[] = {{"Read"}, {"Written"}};
    rks_change rate = {"Data over I/O time"};
    rks_change counts[] = {{"Processes"}, {"Files"},       {"Reads"},
                           {"Writes"},    {"Small calls"}, {"Opens"}};
    size_t time_count = 2;
    for (rks_io_layer layer = 0; layer < RKS_IO_LAYERS; layer++) {
        rks_change change = {rks_io_layer_names[layer],
                             {runs[0].job.layer_seconds[layer], runs[1].job.layer_seconds[layer]}};
        if (rks_io_both(change.value) > 0) times[time_count++] = change;
    }
    for (rks_side side = RKS_BEFORE; side <= RKS_AFTER; side++) {
        const rks_io_job *job = &runs[side].job;
        const rks_io_sums *sums = &job->outer_sums;
        times[0].value[side] = job->run_time;
        times[1].value[side] = job->io_seconds;
        rate.value[side] = rks_io_ratio(rks_io_both(sums->bytes), job->io_seconds);
        counts[0].value[side] = (double)job->processes;
        counts[1].value[side] = (double)job->files.count;
        for (int i = 0; i < 2; i++) {
            bytes[i].value[side] = sums->bytes[i];
            counts[2 + i].value[side] = sums->calls[i];
        }
        counts[4].value[side] = rks_io_both(sums->small_calls);
        counts[5].value[side] = sums->opens;
    }
    size_t skipped = isnan(rks_io_both(times[0].value));
    rks_node *section = rks_report_section(report, "figures", "Before and after");
    rks_compare_table(report, section,
                      &(rks_change_table){"times_s", "Time on the slowest rank", "Where",
                                          RKS_UNIT_SECONDS, TERMINAL_ROWS},
                      times + skipped, time_count - skipped);
    rks_compare_table(
        report, section,
        &(rks_change_table){"bytes_per_s", "Rate", "What", RKS_UNIT_BYTES_PER_SECOND, 1}, &rate, 1);
    rks_compare_table(report, section,
                      &(rks_change_table){"bytes", "Data", "What", RKS_UNIT_BYTES, 2}, bytes,
                      RKS_COUNT(bytes));
    rks_compare_table(
        report, section,
        &(rks_change_table){"counts", "Counts", "What", RKS_UNIT_COUNT, TERMINAL_ROWS}, counts,
        RKS_COUNT(counts));
}

static void show_causes(rks_report *report, run runs[2])
{
    rks_change changes[RKS_IO_CAUSES];
    size_t count = 0;
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const rks_io_finding *before = &runs[RKS_BEFORE].diagnosis.findings[cause];
        const rks_io_finding *after = &runs[RKS_AFTER].diagnosis.findings[cause];
        const rks_io_cause_info *info = &rks_io_causes[cause];
        if (!before->listed && !after->listed) continue;
        changes[count++] = (rks_change){
            info->id,
            {before->listed ? before->seconds : NAN, after->listed ? after->seconds : NAN}};
        rks_io_story story = rks_io_tell(&runs[after->listed].page, cause);
        rks_node *node;
        if (after->listed) {
            rks_finding finding = {info->id, after->level, after->seconds, story.advice,
                                   story.example};
            node = rks_report_finding(report, &finding, "%s: %s",
                                      before->listed ? "Still there" : "New", story.summary);
            if (before->listed)
                rks_finding_evidence(node, "Before, it cost %s.",
                                     rks_seconds(before->seconds).text);
        } else if (rks_io_misses_time(&runs[RKS_AFTER].diagnosis)) {
            /* It may merely be out of sight. */
            count--;
            continue;
        } else {
            node = rks_report_finding(report, &(rks_finding){info->id, RKS_LEVEL_OK},
                                      "Gone: %s, which cost %s.", info->title,
                                      rks_seconds(before->seconds).text);
            rks_finding_evidence(node, "Before: %s", story.summary);
        }
        rks_put_text(node, "change", !after->listed ? "gone" : before->listed ? "stayed" : "new");
    }
    rks_compare_table(report, count ? rks_report_section(report, "causes", "Time lost") : NULL,
                      &(rks_change_table){"causes", "", "Finding", RKS_UNIT_SECONDS, RKS_IO_CAUSES},
                      changes, count);
}

/* Runs usually write to folders of their own, so only the last part of a pattern is matched. */
static rks_status add_files(run *one, rks_side side, rks_changes *changes, rks_error *err)
{
    size_t count;
    const rks_io_job *job = &one->job;
    const rks_io_group *groups =
        rks_io_group_files(job, RKS_IO_BY_PATTERN, &one->page.texts, &count);
    if (!groups) return rks_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        const char *name =
            job->patterns.texts.items[job->files.items[groups[i].first_file].pattern];
        const char *slash = strrchr(name, '/');
        RKS_TRY(rks_changes_add(changes, side, slash && slash[1] ? slash + 1 : name,
                                groups[i].seconds, err));
    }
    return RKS_OK;
}

static rks_status show_files(rks_report *report, run runs[2], rks_error *err)
{
    rks_changes changes = {0};
    rks_status status = add_files(&runs[RKS_BEFORE], RKS_BEFORE, &changes, err);
    if (status == RKS_OK) status = add_files(&runs[RKS_AFTER], RKS_AFTER, &changes, err);
    rks_changes_sort(&changes);
    rks_compare_table(
        report, rks_report_section(report, "files", "Time by file name"),
        &(rks_change_table){"files", "", "Name; # is any number", RKS_UNIT_SECONDS, TERMINAL_ROWS},
        changes.rows.items, RKS_MIN(changes.rows.count, LISTED_FILES));
    rks_changes_release(&changes);
    return status;
}

static void show_doubts(rks_report *report, const run runs[2], bool judged)
{
    static const char *const ids[] = {
        [RKS_IO_NO_DOUBT] = "impossible_time",   [RKS_IO_DOUBT_DAMAGED] = "partial_data",
        [RKS_IO_DOUBT_PARTIAL] = "partial_data", [RKS_IO_DOUBT_UNSEEN] = "unseen_io",
        [RKS_IO_DOUBT_EXCLUDED] = "excluded_io", [RKS_IO_DOUBT_TURNS] = "possible_turns"};
    double bytes[2];
    for (rks_side side = RKS_BEFORE; side <= RKS_AFTER; side++) {
        const rks_io_job *job = &runs[side].job;
        bytes[side] = rks_io_both(job->outer_sums.bytes);
        rks_io_doubt doubt = runs[side].diagnosis.doubt;
        if (doubt || job->impossible_seconds > 0)
            rks_report_finding(
                report,
                &(rks_finding){ids[doubt], RKS_LEVEL_WARN, 0, "'rankscope report' on it says more.",
                               .leads = !judged},
                "In the run from %s, %s%s.", side == RKS_BEFORE ? "before" : "after",
                doubt ? rks_io_doubt_text(doubt) : "there is more I/O time than run time",
                judged ? "" : ", so the I/O times do not compare");
    }
    if (runs[RKS_BEFORE].diagnosis.negligible && runs[RKS_AFTER].diagnosis.negligible)
        rks_report_finding(
            report, &(rks_finding){"io_negligible", RKS_LEVEL_OK, .leads = true},
            "Neither run spends long in I/O, so the change matters little at this size.");
    if (judged && fabs(bytes[0] - bytes[1]) > 0.1 * fmax(bytes[0], bytes[1]))
        rks_report_finding(
            report,
            &(rks_finding){"different_work", RKS_LEVEL_INFO, 0,
                           "Unless that was the change, compare the rates.", .leads = true},
            "The runs moved different amounts of data: %s at %s/s before, %s at %s/s after.",
            rks_bytes(bytes[0]).text,
            rks_bytes(rks_io_ratio(bytes[0], runs[0].job.io_seconds)).text,
            rks_bytes(bytes[1]).text,
            rks_bytes(rks_io_ratio(bytes[1], runs[1].job.io_seconds)).text);
}

/* A time in doubt is only the least that it can be. That still proves a slowdown if it is the later
 * run's and over the allowance, and a gain if it is the earlier run's and the larger. */
static bool can_judge(const run runs[2], double allowance)
{
    double before = runs[RKS_BEFORE].job.io_seconds;
    double after = runs[RKS_AFTER].job.io_seconds;
    bool knows_before = !rks_io_misses_time(&runs[RKS_BEFORE].diagnosis);
    if (rks_io_misses_time(&runs[RKS_AFTER].diagnosis))
        return knows_before && after > before * (1 + fmax(allowance, 0.1));
    return knows_before || after < before;
}

static rks_status compare(rks_context *ctx, const rks_io_choices *choices, const char *const *paths,
                          double allowance, run runs[2], rks_report *report, rks_error *err)
{
    rks_change seconds = {"I/O time"};
    for (rks_side side = RKS_BEFORE; side <= RKS_AFTER; side++) {
        run *one = &runs[side];
        one->page = (rks_io_page){ctx, choices, &one->job, &one->diagnosis, report};
        RKS_TRY(rks_io_locate(ctx, &paths[side], 1, &one->logs, err));
        RKS_TRY(rks_io_job_load(ctx, choices, one->logs.paths.items, one->logs.paths.count,
                                &one->job, err));
        RKS_TRY(rks_io_diagnose(&one->job, &choices->thresholds, &one->diagnosis, err));
        seconds.value[side] = one->job.io_seconds;
    }
    if (choices->hide_paths)
        rks_report_title(report, "I/O before and after");
    else
        rks_report_title(report, "I/O of %s, then %s", paths[RKS_BEFORE], paths[RKS_AFTER]);
    bool judged = can_judge(runs, allowance);
    rks_side doubted = rks_io_misses_time(&runs[RKS_AFTER].diagnosis) ? RKS_AFTER : RKS_BEFORE;
    const char *doubt = rks_io_doubt_text(runs[doubted].diagnosis.doubt);
    if (judged)
        RKS_TRY(rks_compare_verdict(ctx, report, &seconds, err));
    else if (isnan(allowance))
        rks_fact_text(rks_report_headline(report), "Verdict", "None: %s.", doubt);
    else
        return rks_fail(
            err, RKS_ERR_FORMAT,
            "%s: --fail-over cannot judge this run, because %s; 'rankscope report' on it says more",
            paths[doubted], doubt);
    show_figures(report, runs);
    show_causes(report, runs);
    show_doubts(report, runs, judged);
    RKS_TRY(show_files(report, runs, err));
    return runs[0].page.out_of_memory || runs[1].page.out_of_memory ? rks_fail_memory(err) : RKS_OK;
}

rks_status rks_io_diff(rks_context *ctx, const char *const *paths, size_t count, rks_report *report,
                       rks_error *err)
{
    if (count != 2)
        return rks_fail(
            err, RKS_ERR_USAGE,
            "diff takes two Darshan logs, or two folders with the logs of one run each");
    double allowance;
    RKS_TRY(rks_compare_allowance(ctx, &allowance, err));
    RKS_TRY(rks_io_refuse_scope(ctx, err));
    rks_io_choices choices = {.memory = rks_budget_share(ctx, RKS_USE_HALF_JOB)};
    run runs[2] = {0};
    rks_status status = rks_io_choices_read(ctx, &choices, err);
    if (status == RKS_OK) status = compare(ctx, &choices, paths, allowance, runs, report, err);
    for (size_t i = 0; i < RKS_COUNT(runs); i++) {
        rks_arena_release(&runs[i].page.texts);
        rks_io_job_release(&runs[i].job);
        rks_io_found_release(&runs[i].logs);
    }
    rks_io_choices_release(&choices);
    return status;
}
