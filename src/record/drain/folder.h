/* The folder that a recording goes to. */
#ifndef RKS_RECORD_DRAIN_FOLDER_H
#define RKS_RECORD_DRAIN_FOLDER_H

#include "base/arena.h"
#include "record/session.h"

/* Makes or joins the folder of this launch, whose ranks all call this at about the same time.
 *
 * It is `asked` if that is new or empty. If that holds other things, or is NULL for the current
 * folder, it is a new one in there, named after the program. An earlier recording, or a file, is
 * refused. `session` only has to describe the launch. */
rks_status rks_trace_folder_claim(const char *asked, const rks_session *session,
                                  const char *program, rks_arena *arena, const char **folder,
                                  rks_error *err);

/* For a command that did not start. The folder goes once no rank is left in it. */
void rks_trace_folder_give_up(const char *folder, int32_t rank);

#endif
