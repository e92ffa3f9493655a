/* Recordings that belong in one log, but cannot know how many they are.
 *
 * They are the ranks of a launcher that tells no size, or any commands that name the same log at
 * the same time. Each joins its log to the one that is there, under a lock, so the log is always
 * whole up to the last that has ended. */
#ifndef RKS_RECORD_JOIN_H
#define RKS_RECORD_JOIN_H

#include "record/job.h"

/* How the metadata of our logs begins. */
#define RKS_RECORDER_LINE "lib_ver=rankscope-"

/* The line of metadata that names a parallel launch. */
void rks_launch_line(char *line, size_t room, const rks_session *session);

/* Writes the job's log to `*path`, or joins it to a companion's. `*path` may be freed and replaced,
 * if the companion's has another name. */
rks_status rks_join_log(const rks_recorded_job *job, char **path, rks_error *err);

#endif
