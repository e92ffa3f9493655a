/* Finds the anchor file that a path stands for. */
#include "base/text.h"
#include "formats/otf2/archive.h"
#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool ends_with(const char *name, const char *end)
{
    size_t length = strlen(name);
    return length > strlen(end) && strcmp(name + length - strlen(end), end) == 0;
}

typedef struct listing {
    char first[sizeof((struct dirent *)0)->d_name]; /* the preferred anchor */
    size_t anchors;
    bool has_remains;
} listing;

static bool list_folder(const char *path, listing *found)
{
    *found = (listing){0};
    DIR *folder = opendir(path);
    if (!folder) return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        /* Archives made on a Mac bring a "._NAME" beside each file. */
        if (name[0] == '.') continue;
        found->has_remains |= ends_with(name, ".evt") || strcmp(name, "traces") == 0 ||
                              strcmp(name, "traces.def") == 0 || strcmp(name, "scorep.cfg") == 0;
        if (!ends_with(name, ".otf2") || entry->d_type == DT_DIR) continue;
        if (found->anchors++ == 0 || strcmp(name, found->first) < 0)
            memcpy(found->first, name, strlen(name) + 1);
    }
    closedir(folder);
    return true;
}

bool rks_otf2_is_in_folder(const char *path)
{
    listing found;
    return list_folder(path, &found) && (found.anchors > 0 || found.has_remains);
}

static bool is_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

static rks_status find_in_folder(const char *path, char **anchor, rks_error *err)
{
    listing found;
    if (!list_folder(path, &found)) return rks_fail_errno(err, "cannot read %s", path);
    int length = (int)strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (found.anchors == 1)
        *anchor = rks_format("%.*s/%s", length, path, found.first);
    else
        *anchor = rks_format(found.anchors ? "%.*s/traces.otf2" : "%.*s.otf2", length, path);
    if (!*anchor) return rks_fail_memory(err);
    if (found.anchors == 1 || is_file(*anchor)) return RKS_OK;
    if (found.anchors > 1)
        return rks_fail(err, RKS_ERR_FORMAT, "%s holds %zu traces; name one, such as %.*s/%s", path,
                        found.anchors, length, path, found.first);
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s has no anchor file (NAME.otf2): tracing was off, or the job ended before "
                    "the tracer could write it. Record the run again",
                    path);
}

rks_status rks_otf2_find_anchor(const char *path, char **anchor, rks_error *err)
{
    *anchor = NULL;
    struct stat about;
    if (stat(path, &about) != 0) return rks_fail_errno(err, "cannot open %s", path);
    rks_status status = RKS_OK;
    if (S_ISDIR(about.st_mode))
        status = find_in_folder(path, anchor, err);
    else if (!(*anchor = strdup(path)))
        status = rks_fail_memory(err);

    /* The other files lie beside the anchor itself, not beside a link to it. */
    if (status == RKS_OK && lstat(*anchor, &about) == 0 && S_ISLNK(about.st_mode)) {
        char *definitions = rks_format("%.*s.def", (int)strlen(*anchor) - 5, *anchor);
        char *target = definitions && !is_file(definitions) ? realpath(*anchor, NULL) : NULL;
        free(definitions);
        if (target) {
            free(*anchor);
            *anchor = target;
        }
    }
    if (status == RKS_OK && !ends_with(*anchor, ".otf2"))
        status = rks_fail(err, RKS_ERR_FORMAT,
                          "%s is not the anchor of a trace; name the trace's folder, or the "
                          "NAME.otf2 that lies beside NAME.def",
                          path);
    if (status != RKS_OK) {
        free(*anchor);
        *anchor = NULL;
    }
    return status;
}

rks_status rks_otf2_each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err)
{
    static const char *const endings[] = {".otf2", ".def", ".marker", NULL};
    char *stem;
    RKS_TRY(rks_otf2_find_anchor(path, &stem, err));
    *strrchr(stem, '.') = '\0';
    rks_status status = rks_folder_each_file(stem, visit, user, err);
    for (const char *const *ending = endings; *ending && status == RKS_OK; ending++) {
        char file[PATH_MAX + 8];
        snprintf(file, sizeof file, "%s%s", stem, *ending);
        if (is_file(file)) status = visit(user, file, err);
    }
    free(stem);
    return status;
}

rks_status rks_otf2_visit_archive(const void *state, rks_file_fn *visit, void *user, rks_error *err)
{
    return rks_otf2_each_file(rks_otf2_anchor(state), visit, user, err);
}
