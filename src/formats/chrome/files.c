/* Which files are traces. A folder may hold other JSON beside them, such as execution traces. */
#include "formats/chrome/chrome.h"
#include "formats/chrome/stream.h"
#include <fnmatch.h>

typedef struct filter {
    rks_file_fn *visit;
    void *user;
} filter;

static rks_status visit_if_trace(void *user, const char *path, rks_error *err)
{
    const filter *only = user;
    rks_json_content content;
    if (fnmatch("*.@(json|jsonl|pfw|trace)?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) != 0 ||
        rks_is_folder(path))
        return RKS_OK;
    RKS_TRY(rks_chrome_sniff(path, &content, err));
    return content == RKS_CONTENT_EVENTS ? only->visit(only->user, path, err) : RKS_OK;
}

rks_status rks_chrome_each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err)
{
    if (!rks_is_folder(path)) return visit(user, path, err);
    return rks_folder_each_file(path, visit_if_trace, &(filter){visit, user}, err);
}

static rks_status stop_at_first(void *user, const char *path, rks_error *err)
{
    (void)user;
    (void)path;
    (void)err;
    return RKS_ERR_CANCELLED;
}

/* A folder whose JSON cannot be read counts, so that opening it says why. */
bool rks_chrome_recognise(const char *path, bool is_folder, bool events_only)
{
    if (is_folder) return rks_chrome_each_file(path, stop_at_first, NULL, NULL) != RKS_OK;
    rks_json_content content;
    if (rks_chrome_sniff(path, &content, NULL) != RKS_OK) return !events_only;
    return content == RKS_CONTENT_EVENTS || (content == RKS_CONTENT_OTHER_JSON && !events_only);
}
