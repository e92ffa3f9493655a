/* Each cause that was looked for, and why some could not be. */
#include "analysis/io/show.h"

/* Why a cause could not be looked for, or NULL. */
static const char *obstacle(const rks_io_page *page, rks_io_cause cause)
{
    const rks_io_job *job = page->job;
    const rks_io_module *modules = job->modules;
    rks_io_need need = rks_io_causes[cause].needs;
    switch (need) {
    case RKS_IO_NEEDS_LIKE_FILES:
    case RKS_IO_NEEDS_LUSTRE:
        if (!modules[RKS_DARSHAN_LUSTRE].region.readable)
            return "no Lustre layouts; on Lustre, build Darshan with --enable-lustre-mod";
        return need == RKS_IO_NEEDS_LUSTRE || page->diagnosis->osts.compared
                   ? NULL
                   : "it needs four like files of 1 MiB or more on different OSTs";
    case RKS_IO_NEEDS_HOSTS:
        if (page->diagnosis->hosts.compared) return NULL;
        if (job->hosts.texts.count) return "it needs records of like ranks on different nodes";
        return rks_io_reads_trace(page->choices, job)
                   ? "no host names; run with DXT_ENABLE_IO_TRACE=1"
                   : "the host names are in the trace; add --read-trace";
    case RKS_IO_NEEDS_MPIIO:
        return modules[RKS_DARSHAN_MPIIO].records ? NULL : "the log has no MPI-IO calls";
    case RKS_IO_NEEDS_LIBRARY:
        return rks_io_all(job->layer_sums[RKS_IO_HDF5].seconds) > 0 ||
                       rks_io_all(job->layer_sums[RKS_IO_PNETCDF].seconds) > 0
                   ? NULL
                   : "no library times; build Darshan with --enable-hdf5-mod or "
                     "--enable-pnetcdf-mod";
    case RKS_IO_NEEDS_RANKS:
        return job->log_count == 1 && job->processes > 1 ? NULL
                                                         : "it needs several ranks in one log";
    case RKS_IO_NEEDS_POSIX:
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
            if (rks_io_causes[cause].place && !page->diagnosis->negligible &&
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
