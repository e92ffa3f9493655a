#include "serve/manifest.h"

#include "base/text.h"
#include "report/tree.h"
#include "trace/title.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { NS_PER_SECOND = 1000000000 };
/* Inputs that start further apart are not of one job, or a clock was wrong. */
static const double most_apart_s = 24 * 3600;

/* When `other` starts on the axis of `first`, and how well that is known. */
static double line_up(const rks_bearings *first, const rks_bearings *other, const char **how)
{
    double apart = (double)(int64_t)(other->wall_origin_ns - first->wall_origin_ns) / NS_PER_SECOND;
    bool dated = first->wall_origin_ns && other->wall_origin_ns && fabs(apart) < most_apart_s;
    if (dated && first->wall_origin_ns % NS_PER_SECOND && other->wall_origin_ns % NS_PER_SECOND) {
        *how = "Aligned by the wall clocks in the files: as exact as the nodes' clocks, usually "
               "to a few milliseconds.";
        return apart;
    }
    if (first->mpi_ready_s >= 0 || other->mpi_ready_s >= 0) {
        *how = "Aligned on the end of MPI_Init, which is about when Darshan starts its clock: "
               "usually exact to some tens of milliseconds.";
        return fmax(first->mpi_ready_s, 0) - fmax(other->mpi_ready_s, 0);
    }
    *how = dated ? "Aligned by start times in whole seconds: up to a second off."
                 : "The files have no clock in common, so their starts are put together: the "
                   "alignment may be far off.";
    return dated ? apart : 0;
}

/* The real path also gives "." a name. */
static void put_name(rks_node *parent, const char *key, const rks_shown *shown)
{
    char path[PATH_MAX];
    if (!realpath(shown->input, path)) snprintf(path, sizeof path, "%s", shown->input);
    size_t length;
    const char *title = rks_path_title(path, &length);
    path[(size_t)(title - path) + length] = '\0';
    rks_put_text(parent, key, title);
}

static void put_url(rks_node *file, const char *key, bool exists, const char *folder, size_t index,
                    const char *ending)
{
    char url[64];
    snprintf(url, sizeof url, "%s/%zu.%s", folder, index, ending);
    rks_put_text(file, key, exists ? url : NULL);
}

static void describe(const rks_shown *shown, size_t count, bool live, rks_node *root)
{
    const char *note = "";
    put_name(root, "title", shown);
    rks_put_bool(root, "live", live);
    rks_node *files = rks_put_list(root, "files");
    const rks_shown *first = NULL;
    for (size_t i = 0; i < count; i++) {
        const rks_shown *item = &shown[i];
        double offset = 0;
        if (!item->has_timeline)
            note = item->why_no_timeline;
        else if (first)
            offset = line_up(&first->bearings, &item->bearings, &note);
        else
            first = item;
        rks_node *file = rks_put_object(files, NULL);
        put_url(file, "url", item->has_timeline, "data", i, "pv3dbin");
        put_name(file, "name", item);
        rks_put_text(file, "kind", item->kind->name);
        rks_put_integer(file, "size", (int64_t)item->timeline_size);
        rks_put_number(file, "offset_s", offset);
        put_url(file, "report", live || !item->lossy, "report", i, "json");
        put_url(file, "overlay", rks_shown_has_overlay(item), "overlay", i, "pv3dbin");
    }
    rks_put_text(root, "note", note);
}

rks_status rks_manifest(const rks_shown *shown, size_t count, bool live, char **json,
                        rks_error *err)
{
    rks_report *document;
    *json = NULL;
    RKS_TRY(rks_report_open_bare(&document, err));
    describe(shown, count, live, rks_report_data(document));
    rks_status status = rks_report_json(document, json, err);
    rks_report_close(document);
    return status;
}
