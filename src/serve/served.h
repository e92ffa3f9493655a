/* One run that a server shows, with its files in the cache.
 *
 * All of its files tell of the input as it was when it was opened. Whatever is read from the input
 * is kept only if the input's identity is still the same afterwards. The timeline holds every event
 * of a trace, so from then on a trace's reports no longer need the input. */
#ifndef RKS_SERVE_SERVED_H
#define RKS_SERVE_SERVED_H

#include "serve/cache.h"
#include "serve/notes.h"
#include <stdatomic.h>
#include <sys/stat.h>

typedef enum rks_part {
    RKS_PART_TIMELINE,
    RKS_PART_REPORT,
    RKS_PART_OVERLAY,
    RKS_PART_PREVIEW,
    RKS_PARTS,
} rks_part;

typedef struct rks_served {
    rks_shown shown;
    const rks_cache *cache;
    rks_identity identity;
    rks_context *job; /* has the options of its kind only */
    rks_trace *trace; /* open from the start until it has been converted and analysed */
    rks_notes notes;
    atomic_int files[RKS_PARTS]; /* -1 until made */
    struct stat timeline;        /* as it was opened */
    atomic_bool has_changed;     /* the input is known to be another now */
} rks_served;

/* Starts with `shown.input` and `cache` set, and takes over `job`. It reads the definitions at
 * most. Warnings go to `user`. Release `*run` also after a failure. */
rks_status rks_served_open(rks_served *run, rks_context *job, rks_context *user, rks_error *err);
void rks_served_release(rks_served *run);

/* These take long. One thread calls them, and each does nothing if its files are there. */
rks_status rks_served_preview(rks_served *run, rks_error *err);
rks_status rks_served_convert(rks_served *run, rks_error *err);
rks_status rks_served_analyse(rks_served *run, rks_error *err);
/* The report of what the options of `ctx` select. */
rks_status rks_served_select(rks_served *run, rks_context *ctx, rks_report **report,
                             rks_error *err);

/* Fails, and sets `has_changed`, unless the input is as it was. */
rks_status rks_served_check_input(rks_served *run, rks_error *err);
/* The same for the timeline, which may be the user's own file. Safe from any thread. */
rks_status rks_served_check_timeline(rks_served *run, rks_error *err);

#endif
