/* What the logs lack or get wrong. */
#include "analysis/io/show.h"

#include <math.h>
#include <string.h>

static const char *modules_that(rks_io_page *page, bool unreadable, const char *comma)
{
    const char *names = "";
    for (rks_darshan_module module = 1; module <= RKS_DARSHAN_DAOS; module++) {
        const rks_darshan_region *region = &page->job->modules[module].region;
        if (unreadable ? region->stored_bytes && !region->readable : region->incomplete)
            names = rks_io_text(page, "%s%s%s", names, *names ? comma : "",
                                rks_darshan_module_name(module));
    }
    return names;
}

/* Darshan has a limit for each module, for all together and for the names. */
static const char *more_room(rks_io_page *page, bool trace)
{
    if (*page->job->unrecorded)
        return rks_io_text(page, "rankscope record%s%s -- COMMAND",
                           rks_io_is_partial(page->job) ? " --exclude '*.pyc' --max-files N" : "",
                           trace ? " --dxt --dxt-memory SIZE" : "");
    return rks_io_text(page,
                       "echo 'MAX_RECORDS 100000 %s' >darshan.conf\n"
                       "export DARSHAN_CONFIG_PATH=$PWD/darshan.conf\n"
                       "export DARSHAN_MODMEM=256 DARSHAN_NAMEMEM=16    # MiB",
                       modules_that(page, false, ","));
}

/* NULL if the recorder merely ran out of room, which is all that Darshan's mark can mean. */
static const char *recorded_gap(const rks_io_job *job)
{
    uint64_t gaps = 0;
    for (size_t i = 0; i < job->log_count; i++)
        gaps |= job->logs[i].supplement.job.gaps;
    return gaps & RKS_GAP_RANKS       ? "some ranks left no counters"
           : gaps & RKS_GAP_UNREACHED ? "some processes could not reach the recorder"
           : gaps & RKS_GAP_DAMAGE    ? "the counters of some processes were damaged"
           : gaps & RKS_GAP_SPACE     ? "there was no space for the counters of some processes"
                                      : NULL;
}

static void show_partial(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *partial = modules_that(page, false, ", ");
    rks_put_bool(rks_report_data(page->report), "partial", *partial);
    if (!*partial) return;
    bool trace = job->modules[RKS_DARSHAN_DXT_POSIX].region.incomplete ||
                 job->modules[RKS_DARSHAN_DXT_MPIIO].region.incomplete;
    rks_fact_text(rks_report_headline(page->report), "Partial data", "%s", partial);
    bool leads = page->diagnosis->seems_negligible && page->diagnosis->doubt;
    if (recorded_gap(job)) {
        rks_finding finding = {"partial_data", RKS_LEVEL_WARN, 0,
                               "The warnings of 'rankscope record' say how to avoid that.",
                               .leads = leads};
        rks_report_finding(page->report, &finding,
                           "The %s data is partial: %s, so the true figures are higher.", partial,
                           recorded_gap(job));
        return;
    }
    rks_report_finding(
        page->report,
        &(rks_finding){"partial_data", RKS_LEVEL_WARN, 0,
                       "Give the recorder more room in the next run, or leave out files that do "
                       "not matter.",
                       more_room(page, trace), leads},
        "The %s data is partial: the recorder ran out of room.%s%s", partial,
        rks_io_is_partial(job) ? " It ignored later files, so the true figures are higher." : "",
        trace ? " The trace is incomplete." : "");
}

static void show_pipes(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    if (!(job->pipe_seconds >= rks_io_notable_seconds(&page->choices->thresholds, job))) return;
    const rks_io_use *use = &job->uses.items[job->longest_pipe];
    rks_figure seconds = rks_seconds(job->pipe_seconds);
    bool impossible = job->pipe_seconds > job->run_time;
    rks_finding finding = {impossible ? "impossible_time" : "pipe_waits", RKS_LEVEL_WARN, 0,
                           "Darshan does not record file types. If these are no pipes, the storage "
                           "was stuck: tell the administrators.",
                           .leads = true};
    rks_node *node = rks_report_finding(
        page->report, &finding,
        "%s went into a few very long calls that moved next to nothing, as in waiting on pipes. %s",
        seconds.text,
        impossible
            ? rks_io_text(page,
                          "That exceeds the run time of %s, so it cannot be taken as time lost.",
                          rks_seconds(job->run_time).text)
            : "That is not counted as I/O.");
    rks_finding_evidence(node, "The file with the most: %s (%s)", job->files.items[use->file].name,
                         rks_seconds(job->longest_pipe_seconds).text);
}

/* The kernel's figures for the process with the most unseen bytes. They bound the unseen time. */
static void show_unseen_process(const rks_io_job *job, rks_node *finding)
{
    const rks_supplement_process *worst = NULL;
    uint64_t most = 0;
    for (const rks_io_log *log = job->logs; log < job->logs + job->log_count; log++) {
        for (size_t i = 0; i < log->supplement.processes.count; i++) {
            const rks_supplement_process *process = &log->supplement.processes.items[i];
            uint64_t bytes = process->unseen_bytes[0] + process->unseen_bytes[1];
            if (bytes <= most) continue;
            most = bytes;
            worst = process;
        }
    }
    if (!worst || worst->user_s + worst->system_s == 0) return;
    double duration = worst->end_s - worst->start_s;
    if (worst->user_s < duration / 2)
        rks_finding_evidence(finding,
                             "The process with most of it ran its own code for only %s of its %s. "
                             "It spent the rest in the kernel or waiting, as it would in that I/O.",
                             rks_seconds(worst->user_s).text, rks_seconds(duration).text);
    if ((worst->unseen_causes & RKS_UNSEEN_MAPPED) && worst->major_faults > 0)
        rks_finding_evidence(finding, "Page faults that waited for storage in that process: %s.",
                             rks_count((double)worst->major_faults).text);
    if (worst->blocked_s > 0)
        rks_finding_evidence(finding, "Its main thread was blocked on a disk for %s.",
                             rks_seconds(worst->blocked_s).text);
}

static void show_unseen(rks_io_page *page)
{
    static const struct {
        uint64_t cause;
        const char *key, *means;
    } causes[] = {{RKS_UNSEEN_RING, "io_uring", "io_uring"},
                  {RKS_UNSEEN_MAPPED, "mmap", "mapped files (mmap)"},
                  {RKS_UNSEEN_CALLS, "system_calls", "direct system calls or a static program"}};
    const rks_io_unseen *unseen = &page->job->unseen;
    uint64_t present = page->job->logs->supplement.present ? unseen->causes
                       : unseen->mapped_files              ? RKS_UNSEEN_MAPPED
                                                           : 0;
    if (!present) return;
    rks_node *data = rks_put_object(rks_report_data(page->report), "unseen");
    rks_put_number(data, "bytes", unseen->bytes);
    rks_put_number(data, "mapped_bytes", unseen->mapped_bytes);
    rks_node *list = rks_put_list(data, "causes");
    const char *means = "";
    for (size_t i = 0; i < RKS_COUNT(causes); i++) {
        if (!(present & causes[i].cause)) continue;
        rks_put_text(list, NULL, causes[i].key);
        means = rks_io_text(page, "%s%s%s", means, *means ? " and " : "", causes[i].means);
    }
    if (!page->diagnosis->has_unseen) return;
    rks_finding finding = {
        "unseen_io", RKS_LEVEL_WARN, 0,
        "Its time is unknown, so I/O may be the problem. To measure it, have the "
        "program use plain reads and writes for one run, if it has such a setting.",
        .leads = page->diagnosis->seems_negligible};
    rks_node *node = rks_report_finding(
        page->report, &finding, "The job did I/O that the recorder cannot time, through %s%s.",
        means,
        unseen->bytes > 0 ? rks_io_text(page, ": at least %s, by the kernel's count",
                                        rks_bytes(unseen->bytes).text)
                          : "");
    if (unseen->mapped_bytes > 0 && (present & RKS_UNSEEN_MAPPED))
        rks_finding_evidence(node, "It mapped %s of files.", rks_bytes(unseen->mapped_bytes).text);
    show_unseen_process(page->job, node);
}

static void show_excluded(rks_io_page *page)
{
    const rks_io_unseen *unseen = &page->job->unseen;
    if (!page->diagnosis->has_excluded) return;
    bool named = unseen->excluded_folder && *unseen->excluded_folder;
    rks_finding finding = {"excluded_io",
                           RKS_LEVEL_WARN,
                           0,
                           "Record those paths too, to see what the job does there.",
                           named ? rks_io_text(page, "rankscope record --include '%s/*' -- COMMAND",
                                               unseen->excluded_folder)
                                 : NULL,
                           .leads = page->diagnosis->seems_negligible};
    rks_report_finding(
        page->report, &finding,
        "The job spent %s in I/O on paths that were not recorded, most of it %s%s, and moved %s "
        "there.",
        rks_seconds(unseen->excluded_seconds).text, named ? "under " : "on those that you excluded",
        named ? unseen->excluded_folder : "", rks_bytes(unseen->excluded_bytes).text);
}

static void show_range(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    if (page->diagnosis->doubt == RKS_IO_DOUBT_TURNS) {
        bool workers = job->log_count > 1;
        rks_finding finding = {"possible_turns", RKS_LEVEL_WARN, 0,
                               .leads = page->diagnosis->seems_negligible};
        finding.advice = workers ? "'rankscope record' measures how far they overlap."
                                 : "A trace of the requests will tell. With Darshan, set "
                                   "DXT_ENABLE_IO_TRACE=1 and report with --read-trace.";
        finding.example =
            workers ? "rankscope record -- COMMAND" : "rankscope record --dxt -- COMMAND";
        rks_node *node =
            rks_report_finding(page->report, &finding,
                               "The %s may have done their I/O one after another. If side by "
                               "side, it took %s; if in turn, up to %s.",
                               workers ? "processes" : "ranks", rks_seconds(job->io_seconds).text,
                               rks_seconds(job->most_seconds).text);
        rks_finding_evidence(node,
                             "Their times together would fill much of the period in which they "
                             "used files such as %s.",
                             job->files.items[job->uses.items[job->turns.use].file].name);
    }
    if (job->overlap_seconds > 0.1 * job->io_seconds && !page->diagnosis->seems_negligible)
        rks_fact_text(rks_report_headline(page->report), "Side by side",
                      "%s more in threads or workers, which counts once",
                      rks_seconds(job->overlap_seconds).text);
}

static void show_impossible(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    if (job->impossible_seconds > 0)
        rks_report_finding(
            page->report,
            &(rks_finding){"impossible_time", RKS_LEVEL_WARN, 0,
                           "Take the seconds as upper bounds."},
            "The I/O time adds up to %s in a run of %s: threads or ranks worked side "
            "by side. All costs are scaled to fit the run.",
            rks_seconds(job->impossible_seconds).text, rks_seconds(job->run_time).text);
    if (job->negative_times)
        rks_report_finding(page->report,
                           &(rks_finding){"negative_time", RKS_LEVEL_INFO, 0,
                                          "This is a fault of the recorder; a newer one may help."},
                           "A time is negative or absurd in %s (%s), and counts as 0.",
                           rks_io_counted(page, (double)job->negative_times, "record"),
                           rks_io_layer_names[job->negative_layer]);
    if (isnan(job->run_time))
        rks_report_finding(page->report,
                           &(rks_finding){"unknown_run_time", RKS_LEVEL_WARN, 0,
                                          "Compare the I/O time with the run time that the "
                                          "scheduler reports.",
                                          .leads = true},
                           "The end time is missing, so the run time is unknown. The job was "
                           "probably killed.");
}

static const char *spaced(rks_io_page *page, const char *list)
{
    char *text = rks_io_room(page, 2 * strlen(list) + 1, 1);
    for (char *at = text; text && *list; list++)
        at = *list == ',' ? stpcpy(at, ", ") : mempcpy(at, list, 1);
    return text ? text : "";
}

/* Without a scheduler, each process of one serial job has its own id. */
static void show_several_ids(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    bool separate = job->step_count > 1 || job->processes > (int64_t)job->log_count;
    rks_report_finding(
        page->report,
        &(rks_finding){"several_job_ids", separate ? RKS_LEVEL_WARN : RKS_LEVEL_INFO, 0,
                       "For separate runs, report one at a time, or use 'rankscope "
                       "diff' or 'rankscope fleet'.",
                       .leads = separate},
        "The %zu logs have different job ids, and are reported as one job.%s", job->log_count,
        job->step_count > 1 ? " The time between them is left out." : "");
}

void rks_io_show_caveats(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    show_pipes(page);
    show_unseen(page);
    show_excluded(page);
    show_range(page);
    show_impossible(page);
    show_partial(page);
    const char *unreadable = modules_that(page, true, ", ");
    if (*unreadable)
        rks_report_finding(page->report,
                           &(rks_finding){"unread_modules", RKS_LEVEL_WARN, 0,
                                          "'rankscope info --check' says more."},
                           "The %s data could not be read, and is left out.", unreadable);
    /* With a supplement, the recorder has checked that nothing escaped it. */
    if (*job->unrecorded && !job->logs->supplement.present)
        rks_report_finding(
            page->report,
            &(rks_finding){
                "unrecorded_layers", RKS_LEVEL_INFO, 0,
                "Nothing, unless the job uses them. A library's reads and writes still show under "
                "POSIX, and Darshan itself sees inside it."},
            "The recorder did not watch these layers: %s.", spaced(page, job->unrecorded));
    if (job->ids_differ) show_several_ids(page);
}
