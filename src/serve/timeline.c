#include "serve/timeline.h"

#include "base/file.h"
#include "report/tree.h"
#include <json.h>
#include <unistd.h>

enum { MOST_KEPT_WARNINGS = 1000 };

typedef struct relay {
    rks_context *to;
    const rks_context *from;
    rks_node *warnings;
    size_t count;
} relay;

static void pass_on(rks_context *ctx, bool damaged, const char *message)
{
    (damaged ? rks_warn_damage : rks_warn)(ctx, "%s", message);
}

static void relay_warning(void *user, const char *message)
{
    relay *link = user;
    if (link->count++ < MOST_KEPT_WARNINGS) rks_put_text(link->warnings, NULL, message);
    pass_on(link->to, rks_context_damaged(link->from), message);
}

static bool recall(rks_context *ctx, const rks_cache *cache, const rks_identity *identity,
                   rks_shown *shown, int *fd)
{
    *fd = rks_cache_open(cache, identity, "pv3dbin");
    int notes_fd = *fd >= 0 ? rks_cache_open(cache, identity, "notes") : -1;
    json_object *notes = notes_fd >= 0 ? json_object_from_fd(notes_fd) : NULL;
    if (notes_fd >= 0) close(notes_fd);
    json_object *warnings = json_object_object_get(notes, "warnings");
    bool whole =
        json_object_is_type(warnings, json_type_array) &&
        json_object_get_int64(json_object_object_get(notes, "size")) == lseek(*fd, 0, SEEK_END);
    if (whole) {
        shown->has_timeline = true;
        shown->lossy = json_object_get_boolean(json_object_object_get(notes, "lossy"));
        shown->bearings =
            (rks_bearings){json_object_get_uint64(json_object_object_get(notes, "wall_origin_ns")),
                           json_object_get_double(json_object_object_get(notes, "mpi_ready_s"))};
        bool complete = json_object_get_boolean(json_object_object_get(notes, "complete"));
        for (size_t i = 0; i < json_object_array_length(warnings); i++)
            pass_on(ctx, !complete, json_object_get_string(json_object_array_get_idx(warnings, i)));
    } else if (*fd >= 0) {
        close(*fd);
        *fd = -1;
    }
    json_object_put(notes);
    return whole;
}

static rks_status save_notes(rks_report *notes, const rks_shown *shown, int fd, bool complete,
                             const char *path, rks_error *err)
{
    rks_node *root = rks_report_data(notes);
    rks_put_integer(root, "size", lseek(fd, 0, SEEK_END));
    rks_put_bool(root, "lossy", shown->lossy);
    rks_put_id(root, "wall_origin_ns", shown->bearings.wall_origin_ns);
    rks_put_number(root, "mpi_ready_s", shown->bearings.mpi_ready_s);
    RKS_TRY(rks_report_finish(notes, "notes", complete, err));
    return rks_report_save(notes, RKS_REPORT_JSON, path, err);
}

static rks_status convert(rks_context *ctx, const rks_cache *cache, const rks_identity *identity,
                          rks_shown *shown, int *fd, rks_error *err)
{
    rks_context *job = NULL;
    rks_report *notes;
    RKS_TRY(rks_report_open(&notes, err));
    rks_status status = rks_context_copy(ctx, &job, err);
    if (status != RKS_OK) goto done;
    relay link = {ctx, job, rks_put_list(rks_report_data(notes), "warnings")};
    rks_context_on_warning(job, relay_warning, &link);
    rks_progress_share(ctx, job);

    rks_cache_path path = rks_cache_entry(cache, identity, "pv3dbin");
    status = rks_shown_convert(job, shown, path.text,
                               rks_cache_entry(cache, identity, "report").text, err);
    if (status != RKS_OK || !shown->has_timeline) goto done;
    if ((status = rks_file_open(path.text, fd, NULL, err)) != RKS_OK) goto done;
    status = save_notes(notes, shown, *fd, !rks_context_damaged(job),
                        rks_cache_entry(cache, identity, "notes").text, err);
    if (status != RKS_OK) close(*fd);
done:
    rks_context_close(job);
    rks_report_close(notes);
    return status;
}

rks_status rks_timeline_from_cache(rks_context *ctx, const rks_cache *cache,
                                   const rks_identity *identity, rks_shown *shown, int *fd,
                                   rks_error *err)
{
    if (!recall(ctx, cache, identity, shown, fd)) {
        RKS_TRY(rks_cache_prepare(cache, err));
        /* Before too, because a full cache may be what fills a small home. */
        rks_cache_trim(cache, identity);
        RKS_TRY(convert(ctx, cache, identity, shown, fd, err));
    }
    rks_cache_trim(cache, identity);
    return RKS_OK;
}
