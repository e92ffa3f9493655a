/* Writes the events of one location from spans that come in order of their start. */
#ifndef RKS_FORMATS_CHROME_LANE_H
#define RKS_FORMATS_CHROME_LANE_H

#include "formats/chrome/records.h"

/* An open span. Its times are as in the file. */
typedef struct rks_chrome_frame {
    int64_t begin;
    int64_t end;
    uint32_t name;
    const rks_chrome_operation *operation; /* of a kernel that was matched, or NULL */
} rks_chrome_frame;

typedef struct rks_chrome_lane {
    const rks_chrome_run *run;
    const rks_chrome_file *file;
    rks_spool spool;
    int64_t now; /* of the last event */
    RKS_ARRAY(rks_chrome_frame) open;
    /* Operations of gloo that this thread has issued, and not been seen to wait for. */
    RKS_ARRAY(const rks_chrome_operation *) pending;
    rks_error failure; /* the first; later events are lost */
} rks_chrome_lane;

/* Times that go back are moved up to the last event's. */
void rks_chrome_lane_put(rks_chrome_lane *lane, rks_event_kind kind, int64_t time,
                         const uint64_t *fields);

/* The records of an operation at its start, and at its end. Gloo's are those of MPI's non-blocking
 * calls, NCCL's those of the blocking ones. */
void rks_chrome_record_start(rks_chrome_lane *lane, const rks_chrome_operation *operation);
void rks_chrome_record_end(rks_chrome_lane *lane, const rks_chrome_operation *operation,
                           int64_t time);

/* The thread is next heard of at `time`. Adds the wait for pending operations that fills the gap.
 */
void rks_chrome_infer_wait(rks_chrome_lane *lane, int64_t time);

#endif
