/* The causes that were found, with their files, ranks and places. */
#include "analysis/io/show.h"

#include <inttypes.h>
#include <string.h>

enum { NAMED_FILES = 2, NAMED_RANKS = 5 };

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
        const rks_io_dataset *dataset = job->files.items[use->file].dataset;
        if (dataset && *dataset->name) rks_put_text(file, "dataset", dataset->name);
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
    /* The window is that of reads and writes, and stats have no timestamps. */
    if (finding->end > 0 &&
        finding->outer.stats <= finding->outer.opens + rks_io_both(finding->outer.calls)) {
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
    bool hosts = rks_io_causes[cause].place == RKS_IO_ON_HOST;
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

/* A trace counts the seconds of every rank. If it shows others waiting for I/O, the causes here
 * explain that loss and must not stand above it. Returns a sentence that says so, or NULL. */
static const char *weigh_for_trace(rks_io_page *page, rks_finding *shown)
{
    double seconds = shown->seconds;
    shown->seconds *= page->traced_ranks;
    rks_finding waiting;
    if (rks_report_find(page->report, "slow_io", &waiting)) {
        shown->seconds = RKS_MIN(shown->seconds, waiting.seconds);
        shown->level = RKS_MAX(shown->level, waiting.level);
        return "This is a reason for the slow I/O above, and no further loss.";
    }
    if (page->traced_ranks == 1 || !(seconds > 0)) return NULL;
    return rks_io_text(page, "It delays the job by %s, which counts for each of %s.",
                       rks_seconds(seconds).text, rks_io_counted(page, page->traced_ranks, "rank"));
}

void rks_io_show_findings(rks_io_page *page)
{
    for (rks_io_cause cause = 0; cause < RKS_IO_CAUSES; cause++) {
        const rks_io_finding *finding = &page->diagnosis->findings[cause];
        const rks_io_cause_info *info = &rks_io_causes[cause];
        if (!finding->listed) continue;
        rks_io_story story = rks_io_tell(page, cause);
        rks_finding shown = {info->id, finding->level, finding->seconds, story.advice,
                             story.example};
        const char *weight = page->traced_ranks ? weigh_for_trace(page, &shown) : NULL;
        rks_node *node = rks_report_finding(page->report, &shown, "%s", story.summary);
        if (weight) rks_finding_evidence(node, "%s", weight);
        for (size_t i = 0; i < RKS_COUNT(story.evidence) && story.evidence[i]; i++)
            rks_finding_evidence(node, "%s", story.evidence[i]);
        name_files(page, &finding->uses, story.summary, node);
        name_ranks(page, finding, node);
        if (info->place) name_places(page, cause, node);
        rks_finding_evidence(node, "Cost (%s): %s.", info->basis, info->formula);
        rks_put_text(node, "owner", info->owner);
        rks_put_text(node, "basis", info->basis);
        rks_put_text(node, "formula", info->formula);
        rks_put_text(node, "counters", info->counters);
    }
}
