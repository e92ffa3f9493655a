#include "serve/manifest.h"

#include <math.h>

enum { NS_PER_SECOND = 1000000000 };
/* Inputs that start further apart are not of one job, or a clock was wrong. */
static const double most_apart_s = 24 * 3600;

static double by_start_of_work(const rks_anchors *first, const rks_anchors *other)
{
    return fmax(first->mpi_ready_s, 0) - fmax(other->mpi_ready_s, 0);
}

/* When `other` starts on the axis of `first`, and how well that is known. */
static double line_up(const rks_anchors *first, const rks_anchors *other, const char **how)
{
    double apart = (double)(int64_t)(other->wall_origin_ns - first->wall_origin_ns) / NS_PER_SECOND;
    bool dated = first->wall_origin_ns && other->wall_origin_ns && fabs(apart) < most_apart_s;
    if (dated && first->wall_origin_ns % NS_PER_SECOND && other->wall_origin_ns % NS_PER_SECOND) {
        *how = "Aligned by the wall clocks in the files: as exact as the nodes' clocks, usually "
               "to a few milliseconds.";
        return apart;
    }
    if (first->mpi_ready_s >= 0 || other->mpi_ready_s >= 0) {
        *how =
            first->mpi_ready_s >= 0 && other->mpi_ready_s >= 0
                ? "The traces have no clock in common, so they are aligned on the end of MPI_Init."
                : "Aligned on the end of MPI_Init, which is about when Darshan starts its clock: "
                  "usually exact to some tens of milliseconds.";
        return by_start_of_work(first, other);
    }
    *how = dated ? "Aligned by start times in whole seconds: up to a second off."
                 : "The files have no clock in common, so their starts are put together: the "
                   "alignment may be far off.";
    return dated ? apart : 0;
}

static double line_up_to_compare(const rks_anchors *before, const rks_anchors *after,
                                 const char **how)
{
    *how = before->mpi_ready_s >= 0 || after->mpi_ready_s >= 0
               ? "Before is above and after is below. Their work starts together, at the end of "
                 "MPI_Init."
               : "Before is above and after is below. They start together.";
    return by_start_of_work(before, after);
}

static void put_url(rks_node *file, const char *key, bool exists, const char *folder, size_t index,
                    const char *ending)
{
    char url[64];
    snprintf(url, sizeof url, "%s/%zu.%s", folder, index, ending);
    rks_put_text(file, key, exists ? url : NULL);
}

static void put_file(const rks_manifest *manifest, size_t index, double offset, rks_node *file)
{
    const rks_shown *run = manifest->runs[index];
    bool is_whole = !manifest->stage;
    bool is_part = !is_whole && run->preview.size > 0;
    uint64_t size = is_part ? run->preview.size : run->timeline_size;
    put_url(file, "url", size > 0, is_part ? "preview" : "data", index, "pv3dbin");
    rks_put_text(file, "name", run->title);
    rks_put_text(file, "kind", run->input.kind->name);
    rks_put_integer(file, "size", (int64_t)size);
    rks_put_number(file, "offset_s", offset);
    put_url(file, "report", is_whole && (manifest->is_live || !run->lossy), "report", index,
            "json");
    put_url(file, "overlay", is_whole && rks_shown_has_overlay(run), "overlay", index, "pv3dbin");
    if (is_part) rks_put_text(file, "part", run->preview.label);
}

static void describe(const rks_manifest *manifest, rks_node *root)
{
    const char *note = "";
    rks_put_text(root, "title", manifest->runs[0]->title);
    rks_put_bool(root, "live", manifest->is_live);
    rks_node *files = rks_put_list(root, "files");
    const rks_shown *first = NULL;
    for (size_t i = 0; i < manifest->count; i++) {
        const rks_shown *run = manifest->runs[i];
        double offset = 0;
        if (!run->has_timeline)
            note = run->why_no_timeline;
        else if (first)
            offset = (manifest->compares ? line_up_to_compare : line_up)(&first->anchors,
                                                                         &run->anchors, &note);
        else
            first = run;
        put_file(manifest, i, offset, rks_put_object(files, NULL));
    }
    rks_put_text(root, "note", note);
    if (manifest->stage) {
        rks_node *progress = rks_put_object(root, "progress");
        rks_put_text(progress, "stage", manifest->stage);
        rks_put_number(progress, "fraction", manifest->fraction);
    } else if (manifest->compares) {
        rks_put_text(root, "compare", "report/diff.json");
    }
}

rks_status rks_manifest_json(const rks_manifest *manifest, char **json, rks_error *err)
{
    rks_report *document;
    *json = NULL;
    RKS_TRY(rks_report_open_bare(&document, err));
    describe(manifest, rks_report_data(document));
    rks_status status = rks_report_json(document, json, err);
    rks_report_close(document);
    return status;
}
