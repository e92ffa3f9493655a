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
    bool is_trace =
        fnmatch("*.@(json|pfw|jsonl|trace)?(.gz)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0 &&
        rks_chrome_sniff(path) == RKS_CONTENT_EVENTS;
    return is_trace ? only->visit(only->user, path, err) : RKS_OK;
}

rks_status rks_chrome_each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err)
{
    if (!rks_is_folder(path)) return visit(user, path, err);
    return rks_folder_each_file(path, visit_if_trace, &(filter){visit, user}, err);
}

static rks_status stop_at_first(void *user, const char *path, rks_error *err)
{
    (void)path;
    (void)err;
    *(bool *)user = true;
    return RKS_ERR_CANCELLED;
}

bool rks_chrome_recognise(const char *path, bool is_folder, bool events_only)
{
    if (!is_folder)
        return rks_chrome_sniff(path) >=
               (events_only ? RKS_CONTENT_EVENTS : RKS_CONTENT_OTHER_JSON);
    bool found = false;
    rks_chrome_each_file(path, stop_at_first, &found, NULL);
    return found;
}
