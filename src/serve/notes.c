#include "serve/notes.h"

#include <json.h>

enum { MOST_KEPT_WARNINGS = 1000 };

static void pass_on(rks_context *ctx, bool damaged, const char *message)
{
    (damaged ? rks_warn_damage : rks_warn)(ctx, "%s", message);
}

static void note_warning(void *user, const char *message)
{
    rks_notes *notes = user;
    if (notes->warning_count++ < MOST_KEPT_WARNINGS) rks_put_text(notes->warnings, NULL, message);
    pass_on(notes->user, rks_context_damaged(notes->job), message);
}

rks_status rks_notes_begin(rks_notes *notes, rks_context *job, rks_context *user, rks_error *err)
{
    *notes = (rks_notes){.job = job, .user = user};
    RKS_TRY(rks_report_open(&notes->document, err));
    notes->warnings = rks_put_list(rks_report_data(notes->document), "warnings");
    rks_context_on_warning(job, note_warning, notes);
    return RKS_OK;
}

rks_status rks_notes_save(rks_notes *notes, const rks_shown *shown, const char *path,
                          rks_error *err)
{
    rks_node *root = rks_report_data(notes->document);
    rks_put_bool(root, "lossy", shown->lossy);
    rks_put_id(root, "wall_origin_ns", shown->anchors.wall_origin_ns);
    rks_put_number(root, "mpi_ready_s", shown->anchors.mpi_ready_s);
    RKS_TRY(rks_report_finish(notes->document, "notes", !rks_context_damaged(notes->job), err));
    return rks_report_save(notes->document, RKS_REPORT_JSON, path, err);
}

void rks_notes_release(rks_notes *notes)
{
    rks_report_close(notes->document);
    *notes = (rks_notes){0};
}

bool rks_notes_recall(int fd, rks_shown *shown, rks_context *user)
{
    json_object *notes = json_object_from_fd(fd);
    json_object *warnings = json_object_object_get(notes, "warnings");
    bool is_read = json_object_is_type(warnings, json_type_array);
    if (is_read) {
        shown->has_timeline = true;
        shown->lossy = json_object_get_boolean(json_object_object_get(notes, "lossy"));
        shown->anchors =
            (rks_anchors){json_object_get_uint64(json_object_object_get(notes, "wall_origin_ns")),
                          json_object_get_double(json_object_object_get(notes, "mpi_ready_s"))};
        bool complete = json_object_get_boolean(json_object_object_get(notes, "complete"));
        for (size_t i = 0; i < json_object_array_length(warnings); i++)
            pass_on(user, !complete,
                    json_object_get_string(json_object_array_get_idx(warnings, i)));
    }
    json_object_put(notes);
    return is_read;
}
