/* The bytes of a raw trace, little-endian. See docs/tracer-internals.md.
 *
 * NAME.defs is an rks_raw_head, which is rewritten in place, and DEFINITIONS blocks. A segment,
 * NAME.N, is commits: blocks of events, and then a STATE block. What follows the last STATE does
 * not count, so a file may be cut anywhere. */
#ifndef RKS_RECORD_DRAIN_BLOCKS_H
#define RKS_RECORD_DRAIN_BLOCKS_H

#include "base/array.h"
#include "base/error.h"
#include "record/raw_trace.h"

#define RKS_RAW_MAGIC "RKSTRACE"
#define RKS_RAW_DEFINITIONS_SUFFIX ".defs"

enum {
    RKS_BLOCK_EVENTS = 8192,
    RKS_LARGEST_BLOCK = 1 << 28,
    RKS_LATE_SEGMENTS = 4, /* kept besides the first */
    RKS_TIME_UNIT_BITS = 4,
};

typedef struct rks_raw_head {
    char magic[8];
    uint32_t version;
    uint32_t last_segment;
    rks_raw_process process;
} rks_raw_head;

typedef enum rks_block_type {
    RKS_BLOCK_DEFINITIONS = 1,
    RKS_BLOCK_FINAL,  /* events */
    RKS_BLOCK_OPEN,   /* events that hold until the next commit */
    RKS_BLOCK_TOTALS, /* a GAP that stands for segments 1 up to this one, if those are gone */
    RKS_BLOCK_STATE,  /* an rks_raw_anchor */
} rks_block_type;

typedef struct rks_block_head {
    uint16_t type;
    uint16_t stream;
    uint32_t thread;
    uint32_t count;         /* of events */
    uint32_t size;          /* of the body */
    uint32_t body_checksum; /* XXH32 */
    uint32_t head_checksum; /* of the bytes before it, for readers that skip the body */
} rks_block_head;

/* The definitions are a list of these tags, each followed by numbers and texts. Paths, modules and
 * objects get their numbers from their order. */
typedef enum rks_definition_tag {
    RKS_DEFINES_PATH = 1, /* how far back its parent is, module, address */
    RKS_DEFINES_MODULE,   /* kind, file, name */
    RKS_DEFINES_OBJECT,   /* kind, parent, key, name, local runs, remote runs, 3 numbers a run */
    RKS_DEFINES_THREAD,   /* index, tid, start, end; again when it has ended */
} rks_definition_tag;

typedef RKS_ARRAY(uint8_t) rks_bytes;

/* Working memory for either direction. Starts as {0}. */
typedef struct rks_codec {
    struct libdeflate_compressor *compressor;
    struct libdeflate_decompressor *decompressor;
    struct rks_shapes *shapes;
    rks_bytes columns[3];
} rks_codec;

void rks_codec_release(rks_codec *codec);

/* These three append, and return false if memory is short. A block is begun, gets sections, and is
 * ended with the offset that it began at. */
bool rks_block_begin(rks_bytes *out, rks_block_head head);
bool rks_section_pack(rks_codec *codec, const rks_bytes *plain, rks_bytes *out);
bool rks_events_pack(rks_codec *codec, const rks_raw_event *events, size_t count, rks_bytes *out);
void rks_block_end(rks_bytes *out, size_t begin);

bool rks_block_head_is_sound(const rks_block_head *head);
bool rks_block_body_is_sound(const rks_block_head *head, const uint8_t *body);
/* These fail with RKS_ERR_FORMAT or RKS_ERR_MEMORY, and no message. RKS_UNPACKING_SLACK bytes are
 * readable after the input, and after a section. */
enum { RKS_UNPACKING_SLACK = 128 };
rks_status rks_section_unpack(rks_codec *codec, const uint8_t **at, const uint8_t *end,
                              rks_bytes *plain);
rks_status rks_events_unpack(rks_codec *codec, const uint8_t *at, const uint8_t *end,
                             rks_raw_event *events, size_t count);

static inline uint64_t rks_zigzag(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t rks_unzigzag(uint64_t code)
{
    return code >> 1 ^ -(code & 1);
}

#endif
