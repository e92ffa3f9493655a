/* Serves the viewer to those who have its secret URL, by default on this machine only. */
#ifndef RANKSCOPE_VIEW_H
#define RANKSCOPE_VIEW_H

#include <rankscope/core.h>

typedef struct rks_server rks_server;

/* Opens the inputs and serves them from other threads, which also convert large ones into the cache
 * meanwhile. Several inputs share one time axis. `ctx` must outlive the server, and runs no other
 * job until then. */
RKS_API RKS_NODISCARD rks_status rks_server_start(rks_context *ctx, const char *const *inputs,
                                                  size_t count, rks_server **out, rks_error *err);

/* Waits until the inputs are converted, and says how that went. The server answers either way. */
RKS_API RKS_NODISCARD rks_status rks_server_wait(rks_server *server, rks_error *err);

RKS_API const char *rks_server_url(const rks_server *server);
RKS_API unsigned rks_server_port(const rks_server *server);

/* Ends the work that is under way. */
RKS_API void rks_server_close(rks_server *server);

#endif
