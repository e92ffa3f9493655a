/* Counts of messages and collectives. They tell which waits of a hung job are already satisfied,
 * and which operations lost their partners in a gap.
 *
 * OTF2 pairs the n-th send of a channel with its n-th receive. When one rank's recording drops
 * sends 10 to 19 and its peer's drops receives 15 to 29, both must leave out 10 to 29, or every
 * later message would be paired wrongly. Collectives are the same, among all members. */
#ifndef RKS_RECORD_ARCHIVE_CHANNELS_H
#define RKS_RECORD_ARCHIVE_CHANNELS_H

#include "base/map.h"
#include "record/archive/ranges.h"

/* Ranks are those of MPI_COMM_WORLD. A communicator's collectives have RKS_RAW_NOBODY for all
 * three numbers. What a receive asked for may have RKS_RAW_ANY. */
typedef struct rks_channel_id {
    uint64_t comm; /* its key */
    int32_t sender;
    int32_t receiver;
    int32_t tag;
    uint32_t unused;
} rks_channel_id;

/* The tags of a window's channels. An epoch is two messages: the target posts, and the origin
 * completes. A lock is a message to the target, which is received when it is released. */
enum { RKS_TAG_POST = -10, RKS_TAG_COMPLETE, RKS_TAG_SHARED_LOCK, RKS_TAG_EXCLUSIVE_LOCK };

static inline bool rks_channel_is_lock(int32_t tag)
{
    return tag == RKS_TAG_SHARED_LOCK || tag == RKS_TAG_EXCLUSIVE_LOCK;
}

typedef struct rks_channel {
    rks_channel_id id;
    uint64_t begun;    /* sends, or collectives */
    uint64_t asked;    /* receives that were begun */
    uint64_t received; /* and that ended */
} rks_channel;

/* Starts as {0}. */
typedef struct rks_channels {
    RKS_ARRAY(rks_channel) all;
    rks_map by_hash;
} rks_channels;

/* Its index, or RKS_NONE. */
uint32_t rks_channels_find(const rks_channels *channels, rks_channel_id id);
/* Valid until the next is added. NULL if memory is short. */
rks_channel *rks_channels_add(rks_channels *channels, rks_channel_id id);
void rks_channels_release(rks_channels *channels);

/* The operations that some rank did not keep, by their numbers. Starts as {0}. */
typedef struct rks_omissions {
    rks_channels channels;
    RKS_ARRAY(rks_ranges) numbers;
} rks_omissions;

/* With the tag RKS_RAW_ANY, all messages between the two ranks go. False if memory is short. */
RKS_NODISCARD bool rks_omissions_add(rks_omissions *omissions, rks_channel_id id, uint64_t first,
                                     uint64_t count);
/* Call it after the last addition. */
void rks_omissions_settle(rks_omissions *omissions);
bool rks_omissions_have(const rks_omissions *omissions, rks_channel_id id, uint64_t number);
void rks_omissions_release(rks_omissions *omissions);

#endif
