/* The `flows` levels: messages summed by groups of rows and spans of time. */
#ifndef RKS_FORMATS_PV3D_EXT_FLOWS_H
#define RKS_FORMATS_PV3D_EXT_FLOWS_H

#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"

typedef struct rks_ext_message {
    uint64_t receiver;
    uint64_t sender;
    uint64_t sent;
    uint64_t flight;
    uint64_t bytes;
    uint64_t tag;
    uint64_t communicator;
} rks_ext_message;

typedef struct rks_ext_flows rks_ext_flows;

/* Only levels that suit this many messages are made. */
rks_status rks_ext_flows_open(const rks_ext_plan *plan, uint64_t messages, rks_ext_flows **out,
                              rks_error *err);
void rks_ext_flows_close(rks_ext_flows *flows);

/* It is quickest for messages that are sorted by receiver, sender and time. */
rks_status rks_ext_flows_add(rks_ext_flows *flows, unsigned worker, const rks_ext_message *messages,
                             size_t count, rks_error *err);
/* A team step. */
rks_status rks_ext_flows_write(rks_ext_flows *flows, rks_ext_sink *sink, rks_error *err);

/* Widens a box, which starts as {0}, to hold both ends of a message. */
void rks_ext_box_include(rks_ext_box *box, uint64_t sender, uint64_t receiver, uint64_t rows,
                         uint64_t sent, uint64_t flight);

#endif
