/* Lets several processes share one job. The library needs no MPI: the caller brings the transport.
 */
#ifndef RANKSCOPE_TEAM_H
#define RANKSCOPE_TEAM_H

#include <rankscope/core.h>

/* Collective operations. Each is called from the thread that started the job, and must not fail. */
typedef struct rks_transport {
    unsigned rank;
    unsigned size;
    void *user;
    /* Replace `values` with their element-wise sum or maximum over all processes. */
    void (*sum)(void *user, uint64_t *values, size_t count);
    void (*max)(void *user, uint64_t *values, size_t count);
    /* Sends `send_bytes[p]` bytes at `send[p]` to each process p, and receives likewise. */
    void (*exchange)(void *user, const void *const *send, const uint64_t *send_bytes,
                     void *const *receive, const uint64_t *receive_bytes);
} rks_transport;

/* Makes rks_convert(), rks_explain() and rks_fleet_add() collective: every process calls them with
 * the same arguments, and process 0 gets the result. `transport` must outlive the context. */
RKS_API void rks_context_join(rks_context *ctx, const rks_transport *transport);

#endif
