/* What the logs lack or get wrong, and what could therefore not be checked. */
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

static void show_partial(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    const char *partial = modules_that(page, false, ", ");
    rks_put_bool(rks_report_data(page->report), "partial", *partial);
    if (!*partial) return;
    bool trace = job->modules[RKS_DARSHAN_DXT_POSIX].region.incomplete ||
                 job->modules[RKS_DARSHAN_DXT_MPIIO].region.incomplete;
    rks_fact_text(rks_report_headline(page->report), "Partial data", "%s", partial);
    rks_report_finding(
        page->report,
        &(rks_finding){"partial_data", RKS_LEVEL_WARN, 0,
                       "Give the recorder more room in the next run, or leave out files that do "
                       "not matter.",
                       more_room(page, trace)},
        "The %s data is partial: the recorder ran out of room.%s%s", partial,
        rks_io_is_partial(job) ? " It ignored later files, so the true figures are higher." : "",
        trace ? " The trace is incomplete." : "");
}

static void name_longest_wait(const rks_io_job *job, rks_node *finding)
{
    rks_io_blame uses = {0};
    for (size_t i = 0; i < job->uses.count; i++) {
        const rks_io_use *use = &job->uses.items[i];
        rks_io_blame_add(&uses, use->file, use->sums.seconds[RKS_IO_META] / use->ranks);
    }
    rks_finding_evidence(finding, "The file with the most: %s (%s)",
                         job->files.items[uses.worst[0].which].name,
                         rks_seconds(uses.worst[0].seconds).text);
}

static void show_impossible(rks_io_page *page)
{
    const rks_io_job *job = page->job;
    rks_finding finding = {"impossible_time", RKS_LEVEL_WARN, .leads = true};
    if (job->void_meta_seconds > 0) {
        finding.advice = "This comes from threads that wait side by side, as in opening a pipe. "
                         "Leave such files out with --exclude-names to judge the others.";
        rks_node *node = rks_report_finding(
            page->report, &finding,
            "The metadata time, %s, exceeds the run time of %s, so it cannot be "
            "taken as time lost. Only reads and writes are counted here.",
            rks_seconds(job->void_meta_seconds).text, rks_seconds(job->run_time).text);
        name_longest_wait(job, node);
    } else if (job->impossible_seconds > 0) {
        finding.leads = false;
        finding.advice = "Take the seconds as upper bounds.";
        rks_report_finding(
            page->report, &finding,
            "The I/O time adds up to %s in a run of %s: threads or ranks worked side "
            "by side. All costs are scaled to fit the run.",
            rks_seconds(job->impossible_seconds).text, rks_seconds(job->run_time).text);
    }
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
    show_impossible(page);
    show_partial(page);
    const char *unreadable = modules_that(page, true, ", ");
    if (*unreadable)
        rks_report_finding(page->report,
                           &(rks_finding){"unread_modules", RKS_LEVEL_WARN, 0,
                                          "'rankscope info --check' says more."},
                           "The %s data could not be read, and is left out.", unreadable);
    if (*job->unrecorded)
        rks_report_finding(
            page->report,
            &(rks_finding){
                "unrecorded_layers", RKS_LEVEL_INFO, 0,
                "Nothing, unless the job uses them. A library's reads and writes still show under "
                "POSIX, and Darshan itself sees inside it. Mapped files show no I/O."},
            "The recorder did not watch these layers: %s.", spaced(page, job->unrecorded));
    if (job->ids_differ) show_several_ids(page);
}

/* Why a cause could not be looked for, or NULL. */
static const char *obstacle(const rks_io_page *page, rks_io_cause cause)
{
    const rks_io_job *job = page->job;
    const rks_io_module *modules = job->modules;
    switch (cause) {
    case RKS_IO_SLOW_OST:
    case RKS_IO_FEW_STRIPES:
        if (!modules[RKS_DARSHAN_LUSTRE].region.readable)
            return "no Lustre layouts; on Lustre, build Darshan with --enable-lustre-mod";
        return cause == RKS_IO_FEW_STRIPES || page->diagnosis->osts.compared
                   ? NULL
                   : "it needs four like files of 1 MiB or more on different OSTs";
    case RKS_IO_SLOW_HOST:
        if (page->diagnosis->hosts.compared) return NULL;
        if (job->hosts.texts.count) return "it needs records of like ranks on different nodes";
        return rks_io_reads_trace(page->choices, job)
                   ? "no host names; run with DXT_ENABLE_IO_TRACE=1"
                   : "the host names are in the trace; add --read-trace";
    case RKS_IO_INSIDE_MPIIO:
    case RKS_IO_EXTRA_TRAFFIC:
    case RKS_IO_INDEPENDENT_CALLS:
        return modules[RKS_DARSHAN_MPIIO].records ? NULL : "the log has no MPI-IO calls";
    case RKS_IO_INSIDE_LIBRARY:
        return rks_io_all(job->layer_sums[RKS_IO_HDF5].seconds) > 0 ||
                       rks_io_all(job->layer_sums[RKS_IO_PNETCDF].seconds) > 0
                   ? NULL
                   : "no library times; build Darshan with --enable-hdf5-mod or "
                     "--enable-pnetcdf-mod";
    case RKS_IO_RANDOM_ACCESS:
    case RKS_IO_MISALIGNED:
    case RKS_IO_ONE_WRITER:
        return modules[RKS_DARSHAN_POSIX].records ? NULL : "the log has no POSIX calls";
    default: return NULL;
    }
}

void rks_io_show_checks(rks_io_page *page)
{
    static const rks_column columns[] = {{"Looked for", RKS_UNIT_TEXT},
                                         {"Result", RKS_UNIT_TEXT},
                                         {"From the counters", RKS_UNIT_TEXT},
                                         {0}};
    rks_node *section = rks_report_section(page->report, "checks", "What was checked");
    rks_node *table = rks_section_table(section, "", columns, 0);
    rks_node *skipped = rks_put_list(rks_report_data(page->report), "not_checked");
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const rks_io_finding *finding = &page->diagnosis->findings[cause];
        const char *why = finding->listed ? NULL : obstacle(page, cause);
        rks_cell_text(table, rks_io_causes[cause].title);
        if (why) {
            rks_node *entry = rks_put_object(skipped, NULL);
            rks_put_text(entry, "id", rks_io_causes[cause].id);
            rks_put_text(entry, "reason", why);
            rks_cell_text(table, rks_io_text(page, "Not checked: %s", why));
            /* A slow part of the system is the one thing that the user could not guess. */
            if (cause <= RKS_IO_SLOW_HOST && !page->diagnosis->negligible &&
                page->job->processes > 1)
                rks_section_note(section, "%s could not be looked for: %s.",
                                 rks_io_causes[cause].title, why);
        } else if (finding->seconds > 0) {
            rks_cell_text(table, rks_io_text(page, "%s: %s", finding->listed ? "Found" : "Minor",
                                             rks_seconds(finding->seconds).text));
        } else {
            rks_cell_text(table, "No cost");
        }
        rks_cell_text(table, rks_io_causes[cause].counters);
    }
}
