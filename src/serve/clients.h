/* Keeps idle and slow connections from holding the server.
 *
 * The HTTP library gives each connection one of a fixed number of threads, and anybody on the node
 * can connect. So whenever all threads are taken, the connections that have been sent nothing for a
 * while are closed, except those that wait for our own work. */
#ifndef RKS_SERVE_CLIENTS_H
#define RKS_SERVE_CLIENTS_H

#include "base/error.h"
#include <civetweb.h>
#include <stdatomic.h>

enum { RKS_MOST_CLIENTS = 32 };

typedef struct rks_clients rks_clients;

/* A request with the token, while it is answered. */
typedef struct rks_client {
    rks_clients *clients;
    struct rks_client *next;
    uint64_t peer; /* its address and port */
    int fd;        /* -1 until it is needed */
    _Atomic uint64_t spared_until_ms;
} rks_client;

rks_status rks_clients_open(rks_clients **out, rks_error *err);
void rks_clients_set_port(rks_clients *clients, unsigned port);
void rks_clients_close(rks_clients *clients);

/* A connection has taken a thread (1) or given it back (-1). */
void rks_clients_count(rks_clients *clients, int change);

void rks_client_begin(rks_clients *clients, const struct mg_connection *link, rks_client *client);
void rks_client_end(rks_client *client);
/* To be called now and then while the client waits for us. False once it has hung up. */
bool rks_client_keep(rks_client *client);

#endif
