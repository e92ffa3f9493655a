/* Serves the viewer on this machine's loopback address, to those who have its secret URL. */
#ifndef RANKSCOPE_VIEW_H
#define RANKSCOPE_VIEW_H

#include <rankscope/core.h>

typedef struct rks_server rks_server;

/* Converts the inputs into the cache unless they are there, then serves them from other threads.
 * Several inputs share one time axis. `ctx` must outlive the server. */
RKS_API RKS_NODISCARD rks_status rks_server_start(rks_context *ctx, const char *const *inputs,
                                                  size_t count, rks_server **out, rks_error *err);

RKS_API const char *rks_server_url(const rks_server *server);
RKS_API unsigned rks_server_port(const rks_server *server);

/* Waits for requests that are being answered; cancel the context first to cut them short. */
RKS_API void rks_server_close(rks_server *server);

#endif
