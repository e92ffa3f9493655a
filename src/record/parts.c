#include "record/parts.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "record/counters.h"
#include "record/listing.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* A rank that is a command ahead of the others can have the folder claimed under its hands. */
enum { ATTEMPTS = 4 };

void rks_discard_used(const char *folder)
{
    char used[PATH_MAX + sizeof ".used"];
    (void)snprintf(used, sizeof used, "%s.used", folder);
    rks_folder_remove(rename(folder, used) == 0 ? used : folder);
}

static rks_status put_file(const char *folder, const char *name, const void *bytes, size_t size,
                           rks_error *err)
{
    rks_output *output = NULL;
    char *path = rks_format("%s/%s", folder, name);
    rks_status st = path ? rks_output_begin(path, &output, err) : rks_fail_memory(err);
    if (st == RKS_OK) st = rks_output_write_at(output, 0, bytes, size, err);
    if (st == RKS_OK) st = rks_output_commit(output, err);
    rks_output_close(output);
    free(path);
    return st;
}

static rks_status copy_counters(rks_context *ctx, const char *path, const char *part,
                                uint32_t *gaps, rks_error *err)
{
    rks_counters counters;
    RKS_TRY(rks_counters_load(ctx, path, &counters, err));
    rks_status st = RKS_OK;
    if (counters.bytes)
        st = put_file(part, strrchr(path, '/') + 1, counters.bytes, counters.size, err);
    else if (counters.damaged)
        *gaps |= RKS_GAP_DAMAGE;
    rks_counters_release(&counters);
    return st;
}

static rks_status fill_part(rks_context *ctx, const char *folder, const rks_session *session,
                            const char *part, rks_error *err)
{
    rks_session copy = *session;
    rks_listing listing = {0};
    rks_status st = rks_listing_add(&listing, folder, "*" RKS_MAPPED_SUFFIX, err);
    for (size_t i = 0; st == RKS_OK && i < listing.paths.count; i++)
        st = copy_counters(ctx, listing.paths.items[i], part, &copy.gaps, err);
    if (st == RKS_OK) st = put_file(part, RKS_SESSION_FILE, &copy, sizeof copy, err);
    rks_listing_release(&listing);
    return st;
}

static rks_status write_part(rks_context *ctx, const char *folder, const rks_session *session,
                             const char *part, rks_error *err)
{
    RKS_TRY(rks_folder_create(session->parts, 0700, err));
    if (rks_is_folder(part)) return RKS_OK;
    rks_output *output;
    RKS_TRY(rks_output_begin_folder(part, &output, err));
    rks_status st = fill_part(ctx, folder, session, rks_output_staging(output), err);
    if (st == RKS_OK) st = rks_output_commit(output, err);
    rks_output_close(output);
    return st;
}

rks_status rks_parts_hand_in(rks_context *ctx, const char *folder, const rks_session *session,
                             rks_error *err)
{
    char *part =
        rks_format("%s/%d-%lld.part", session->parts, session->rank, (long long)session->start_ns);
    if (!part) return rks_fail_memory(err);
    rks_status st = RKS_ERR_IO;
    for (int attempt = 0; st == RKS_ERR_IO && attempt < ATTEMPTS; attempt++)
        st = write_part(ctx, folder, session, part, err);
    if (st == RKS_OK) rks_discard_used(folder);
    free(part);
    return st;
}

static const char *name_at(const rks_listing *parts, size_t index)
{
    return strrchr(parts->paths.items[index], '/') + 1;
}

/* A listing has each rank's parts together, the oldest first. */
static bool is_oldest_of_rank(const rks_listing *parts, size_t index)
{
    return index == 0 ||
           strtol(name_at(parts, index), NULL, 10) != strtol(name_at(parts, index - 1), NULL, 10);
}

static bool has_every_rank(const rks_listing *parts, int32_t ranks)
{
    for (size_t i = 0; i < parts->paths.count; i++)
        ranks -= is_oldest_of_rank(parts, i);
    return ranks <= 0;
}

static rks_status give_back(const rks_listing *taken, size_t index, const char *parts,
                            rks_error *err)
{
    char *place = rks_format("%s/%s", parts, name_at(taken, index));
    if (!place) return rks_fail_memory(err);
    rks_status st = RKS_ERR_IO;
    for (int attempt = 0; st == RKS_ERR_IO && attempt < ATTEMPTS; attempt++) {
        st = rks_folder_create(parts, 0700, err);
        if (st == RKS_OK && rename(taken->paths.items[index], place) != 0)
            st = rks_fail_errno(err, "%s: cannot create", place);
    }
    free(place);
    return st;
}

/* The folder that was renamed may be a newer one than was counted, so it is counted again. */
static rks_status keep_one_round(const rks_session *session, const char *claim, bool *whole,
                                 rks_error *err)
{
    rks_listing taken = {0};
    rks_status st = rks_listing_add(&taken, claim, RKS_PART_PATTERN, err);
    *whole = has_every_rank(&taken, session->ranks);
    for (size_t i = 0; st == RKS_OK && i < taken.paths.count; i++)
        if (!*whole || !is_oldest_of_rank(&taken, i))
            st = give_back(&taken, i, session->parts, err);
    if (st == RKS_OK && !*whole) rks_folder_remove(claim);
    rks_listing_release(&taken);
    return st;
}

rks_status rks_parts_claim(const rks_session *session, const char *claim, bool *claimed,
                           rks_error *err)
{
    for (*claimed = false; !*claimed;) {
        rks_listing parts = {0};
        rks_status st = rks_listing_add(&parts, session->parts, RKS_PART_PATTERN, err);
        bool ready = st == RKS_OK && has_every_rank(&parts, session->ranks);
        rks_listing_release(&parts);
        if (!ready) return st;
        if (rename(session->parts, claim) != 0)
            return errno == ENOENT || errno == ESTALE
                       ? RKS_OK
                       : rks_fail_errno(err, "%s: cannot rename", session->parts);
        RKS_TRY(keep_one_round(session, claim, claimed, err));
    }
    return RKS_OK;
}
