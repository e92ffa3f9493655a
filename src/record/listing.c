#include "record/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* Unlike alphasort(), the same in every locale. */
static int by_bytes(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

rks_status rks_listing_add(rks_listing *listing, const char *folder, const char *pattern,
                           rks_error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, by_bytes);
    if (count < 0) return errno == ENOENT ? RKS_OK : rks_fail_errno(err, "%s: cannot list", folder);
    bool fine = true;
    for (int i = 0; i < count; i++) {
        if (fine && fnmatch(pattern, entries[i]->d_name, 0) == 0) {
            const char *path =
                rks_arena_printf(&listing->arena, "%s/%s", folder, entries[i]->d_name);
            fine = path && rks_array_push(&listing->paths, path);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return fine ? RKS_OK : rks_fail_memory(err);
}

void rks_listing_release(rks_listing *listing)
{
    free((void *)listing->paths.items);
    rks_arena_release(&listing->arena);
    *listing = (rks_listing){0};
}
