/* The layers `messages` and `flows`. */
#ifndef RKS_FORMATS_PV3D_EXT_MESSAGES_H
#define RKS_FORMATS_PV3D_EXT_MESSAGES_H

#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"
#include "trace/match.h"

typedef struct rks_ext_messages rks_ext_messages;

/* Close `*out` also after a failure. */
rks_status rks_ext_messages_open(const rks_ext_plan *plan, rks_ext_sink *sink,
                                 rks_ext_messages **out, rks_error *err);
void rks_ext_messages_close(rks_ext_messages *messages);
/* For a matcher to hand its messages to. */
rks_message_fn rks_ext_messages_take;
/* After the last message. `order` gains how this process's messages fared. A team step. */
rks_status rks_ext_messages_write(rks_ext_messages *messages, uint64_t matched,
                                  rks_order_check *order, rks_error *err);

#endif
