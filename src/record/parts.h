/* Ranks that each have a session of their own meet in a folder of parts beside the log. A part is a
 * copy of a session's folder, named RANK-START.part. */
#ifndef RKS_RECORD_PARTS_H
#define RKS_RECORD_PARTS_H

#include "base/context.h"
#include "record/session.h"

/* A part that is still being written has a hidden name. */
#define RKS_PART_PATTERN "[!.]*.part"

/* Removes a session or parts that have been used. If that is cut short, what remains is not taken
 * for a killed recording, whose partial log would replace the whole one. */
void rks_discard_used(const char *folder);

/* Copies a session into its folder of parts, and removes it. */
rks_status rks_parts_hand_in(rks_context *ctx, const char *folder, const rks_session *session,
                             rks_error *err);

/* If every rank has handed in a part, moves the oldest of each to the new folder `claim`. Of ranks
 * that try at once, only one gets them. */
rks_status rks_parts_claim(const rks_session *session, const char *claim, bool *claimed,
                           rks_error *err);

#endif
