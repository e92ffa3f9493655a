/* The inside of a context, for the files that implement it. */
#ifndef RKS_BASE_CONTEXT_STATE_H
#define RKS_BASE_CONTEXT_STATE_H

#include "base/arena.h"
#include "base/array.h"
#include "base/budget.h"
#include "base/output.h"
#include <pthread.h>
#include <rankscope/team.h>
#include <stdatomic.h>

typedef struct rks_stored_setting {
    const char *name;
    const char *value;
} rks_stored_setting;

typedef struct rks_stored_alias {
    const char *path;
    const char *name;
} rks_stored_alias;

struct rks_context {
    RKS_ARRAY(rks_stored_setting) settings;
    RKS_ARRAY(rks_stored_alias) aliases;
    rks_arena texts;
    unsigned workers;
    uint64_t memory;
    rks_budget *budget;
    const char *tmp_folder;

    pthread_mutex_t listener_lock;
    rks_warning_fn *on_warning;
    void *warning_user;
    rks_progress_fn *on_progress;
    void *progress_user;
    const char *stage;
    uint64_t stage_total;
    _Atomic uint64_t stage_done;

    const rks_context *parent; /* whose cancellation counts too */
    atomic_bool cancelled;
    atomic_bool damaged;

    rks_output_guard_fn *guard;
    const void *guard_user;

    const rks_transport *transport;
    bool peer_failed;
};

/* NULL if memory is short. The last holder to drop a budget frees it. */
rks_budget *rks_budget_open(void);
rks_budget *rks_budget_hold(rks_budget *budget);
void rks_budget_drop(rks_budget *budget);

#endif
