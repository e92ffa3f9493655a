/* Changes the texts of a report that has been built. */
#include "base/alias.h"
#include "report/document.h"
#include <json_visit.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
    rks_report *report;
    rks_text_edit_fn *edit;
    const void *user;
} walk;

/* NOLINTBEGIN(readability-non-const-parameter): json-c sets the type. */
static int rewrite(json_object *value, int flags, json_object *parent, const char *key,
                   size_t *index, void *user)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)flags, (void)parent, (void)key, (void)index;
    walk *job = user;
    if (!json_object_is_type(value, json_type_string)) return JSON_C_VISIT_RETURN_CONTINUE;
    const char *old = json_object_get_string(value);
    size_t size = 2 * strlen(old) + PATH_MAX;
    char *text = malloc(size);
    if (text) job->edit(job->user, memcpy(text, old, strlen(old) + 1), size);
    if (!text || (strcmp(text, old) != 0 && !json_object_set_string(value, text)))
        job->report->out_of_memory = true;
    free(text);
    return JSON_C_VISIT_RETURN_CONTINUE;
}

void rks_report_edit_texts(rks_report *report, rks_text_edit_fn *edit, const void *user)
{
    json_c_visit(report->root->json, 0, rewrite, &(walk){report, edit, user});
}

static void unalias(const void *ctx, char *text, size_t size)
{
    rks_unalias(ctx, text, size);
}

void rks_report_unalias(rks_report *report, const rks_context *ctx)
{
    if (rks_has_aliases(ctx)) rks_report_edit_texts(report, unalias, ctx);
}
