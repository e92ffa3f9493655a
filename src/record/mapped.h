/* The mapped file in which one process keeps its counters.
 *
 * It is a header and blocks that are only ever added. A block is filled before anything refers to
 * it, so the file can be read whenever the process dies. Byte order is the node's. Times are
 * nanoseconds since the header's origin, and 0 means never. */
#ifndef RKS_RECORD_MAPPED_H
#define RKS_RECORD_MAPPED_H

#include "formats/darshan/supplement_codes.h"
#include "record/system_paths.h"
#include <stdint.h>

#define RKS_MAPPED_MAGIC "RKSCOUNT"
#define RKS_MAPPED_SUFFIX ".counters"

enum {
    RKS_MAPPED_VERSION = 2,
    RKS_MAPPED_UNIT = 16,
    RKS_MAPPED_NAME_LIMIT = 4096, /* with the NUL */
    RKS_MAPPED_SIZE_BINS = 10,
    RKS_MAPPED_TALLY_LIMIT = 32,
    RKS_MAPPED_TALLY_BLOCK = 3,
    RKS_MAPPED_HEAT_BINS = 200,
    RKS_MAPPED_HEAT_NS = 100000000,
    RKS_MAPPED_HEAT_LEVELS = 28,
    RKS_MAPPED_BUSY_BINS = 512,
    RKS_MAPPED_BUSY_SHIFT = 18,
    RKS_MAPPED_BUSY_LEVELS = 32, /* enough for 18 years */
    RKS_MAPPED_DIMENSIONS = 5,
    RKS_MAPPED_INDEX_TIERS = 7,
    RKS_MAPPED_MEMORY_ALIGNMENT = 8,
};

/* A block's offset in units; 0 is none. */
typedef uint32_t rks_ref;

typedef enum {
    RKS_LAYER_POSIX,
    RKS_LAYER_MPIIO,
    RKS_LAYER_STDIO,
    RKS_LAYER_H5F,
    RKS_LAYER_H5D,
    RKS_LAYERS
} rks_layer;
/* The layers that have a heatmap come first. */
enum { RKS_HEAT_LAYERS = RKS_LAYER_H5F };

typedef enum { RKS_WAY_READ, RKS_WAY_WRITE, RKS_WAYS } rks_way;

/* Why a layer's counters or trace are incomplete. */
enum {
    RKS_LOSS_FILES = 1 << 0,
    RKS_LOSS_SPACE = 1 << 1,
    RKS_LOSS_TRACE = 1 << 2,
};

enum {
    RKS_MPIIO_LOADED = 1 << 0,  /* an MPI-IO library was preloaded */
    RKS_MPIIO_FOREIGN = 1 << 1, /* and one of them saw a file opened by another family of MPI */
};

/* Counters that most files never need. Layers reuse the places. */
typedef enum {
    RKS_RARE_SEEKS = 0,
    RKS_RARE_SYNCS,   /* fsync, fflush, MPI_File_sync, H5Fflush */
    RKS_RARE_ALIASES, /* fileno, fdopen */
    RKS_RARE_DUPS,
    RKS_RARE_DATA_SYNCS,
    RKS_RARE_RENAME_SOURCES,
    RKS_RARE_RENAME_TARGETS,
    RKS_RARE_MAPS,

    RKS_RARE_REGULAR_SELECTIONS = 2, /* H5D */
    RKS_RARE_IRREGULAR_SELECTIONS,
    RKS_RARE_POINT_SELECTIONS,

    RKS_RARE_COLLECTIVE_OPENS = 2,
    RKS_RARE_HINTS,
    RKS_RARE_VIEWS,
    RKS_RARE_COLLECTIVE, /* this and the next two take a place for each way */
    RKS_RARE_SPLIT = RKS_RARE_COLLECTIVE + RKS_WAYS,
    RKS_RARE_NONBLOCKING = RKS_RARE_SPLIT + RKS_WAYS,
    RKS_RARE_COUNT = RKS_RARE_NONBLOCKING + RKS_WAYS,
} rks_rare;

/* What getrusage() and /proc say of a process, without its children. */
typedef struct rks_mapped_usage {
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t blocked_ns;
    uint64_t major_faults;
    uint64_t storage_bytes[RKS_WAYS];
} rks_mapped_usage;

typedef struct rks_mapped_header {
    char magic[8];
    uint32_t version;
    uint32_t mpiio;
    int64_t origin_ns; /* Unix time */
    int32_t rank;      /* -1 outside a parallel launch */
    int32_t ranks;     /* 0 if unknown */
    int32_t pid;
    int32_t parent_pid;
    char host[64];
    char program[64];
    uint64_t started;
    uint64_t ended; /* 0 if it was killed or ran another program; then `usage` is void */
    rks_mapped_usage usage;
    uint64_t mapped_bytes;
    uint32_t forked;   /* and has run no program since */
    uint32_t has_ring; /* it set up an io_uring */
    uint32_t losses[RKS_LAYERS];
    rks_ref newest_file;
    rks_ref newest_heat;
    rks_ref newest_thread;

    /* The rest serves only the writing process. */
    uint32_t file_counts[RKS_LAYERS];
    rks_ref index[RKS_MAPPED_INDEX_TIERS];
    uint32_t failed_growths;
    uint64_t serial;
    uint64_t used;
    uint64_t committed;
    uint64_t trace_bytes;
} rks_mapped_header;

typedef struct rks_mapped_span {
    uint64_t first_start;
    uint64_t last_end;
} rks_mapped_span;

/* Time in calls, without counting overlap twice. */
typedef struct rks_mapped_timer {
    uint64_t total;
    uint64_t until;
} rks_mapped_timer;

/* One file in one layer. Its name and a NUL follow it. */
typedef struct rks_mapped_file {
    rks_ref older;
    rks_ref self;
    uint32_t holder; /* the thread that is updating it */
    uint16_t name_length;
    uint8_t layer;
    uint8_t last_way; /* plus 1 */
    rks_ref flows[RKS_WAYS];
    rks_ref rare;
    rks_ref sizes;
    rks_ref strides;
    rks_ref extra;       /* rks_mapped_dataset in H5D, else rks_mapped_calls */
    uint32_t mode;       /* in H5F: whether it uses MPI-IO */
    uint32_t alignment;  /* 0 if unknown */
    uint32_t generation; /* tells a process's own records from those that it inherited */
    uint16_t flags;      /* RKS_FILE_ */
    uint8_t on_lustre;
    uint8_t traced;
    uint64_t truncations;
    uint64_t opens;
    uint64_t stats;
    uint64_t position;
    uint64_t switches;
    rks_mapped_span opening;
    rks_mapped_span closing;
    rks_mapped_timer meta;
} rks_mapped_file;

/* A file's reads, or its writes. */
typedef struct rks_mapped_flow {
    uint64_t calls;
    uint64_t bytes;
    int64_t last_byte;
    int64_t max_byte;
    uint64_t sequential;
    uint64_t consecutive;
    uint64_t memory_unaligned;
    uint64_t file_unaligned;
    rks_mapped_span span;
    rks_mapped_timer timer;
    uint64_t longest;
    uint64_t longest_size;
    rks_ref newest_trace;
    uint32_t unused;
    uint64_t size_bins[RKS_MAPPED_SIZE_BINS];
} rks_mapped_flow;

typedef struct rks_mapped_rare {
    uint64_t counts[RKS_RARE_COUNT];
    rks_ref renamed_from;
    rks_ref layout;
} rks_mapped_rare;

typedef struct rks_mapped_calls {
    struct rks_mapped_call {
        uint64_t count;
        uint64_t ns;
    } kinds[RKS_SUPPLEMENT_CALLS];
} rks_mapped_calls;

/* What HDF5 said of a dataset when it was last opened. Dimensions run from the last to the first.
 */
typedef struct rks_mapped_dataset_facts {
    int64_t dimensions;
    int64_t points;
    int64_t type_size;
    int64_t chunk[RKS_MAPPED_DIMENSIONS];
    uint32_t file_name_length; /* the record's name goes on with ':' and the dataset's */
    uint32_t deprecated_call;
} rks_mapped_dataset_facts;

typedef struct rks_mapped_dataset {
    rks_mapped_dataset_facts facts;
    uint32_t collective;
    rks_ref newest_shape;
} rks_mapped_dataset;

/* An access to a dataset, in the order of Darshan's counters. */
typedef struct rks_mapped_access {
    int64_t size;
    int64_t lengths[RKS_MAPPED_DIMENSIONS];
    int64_t strides[RKS_MAPPED_DIMENSIONS];
} rks_mapped_access;

typedef struct rks_mapped_shape {
    rks_mapped_access access;
    uint64_t count;
    uint64_t last_end;
    rks_ref older;
} rks_mapped_shape;

/* What one thread did. Once it has ended, another thread goes on in the same block. */
typedef struct rks_mapped_thread {
    rks_ref older;
    uint32_t taken;
    rks_ref heat[RKS_HEAT_LAYERS];
    uint32_t level;
    rks_mapped_span busy_span;
    uint64_t layer_ns[RKS_LAYERS];
    /* The most that libc can have read or written for streams beyond what was counted. */
    uint64_t buffered_bytes[RKS_WAYS];
    uint64_t async_bytes[RKS_WAYS]; /* that the kernel does not count as read or written */
    struct rks_mapped_outside {
        uint64_t calls;
        uint64_t ns;
        uint64_t bytes[RKS_WAYS];
    } outside[RKS_OUTSIDE_KINDS];
    /* Time in POSIX and STDIO calls, in bins of 1 << (RKS_MAPPED_BUSY_SHIFT + level). */
    uint64_t busy[RKS_MAPPED_BUSY_BINS];
} rks_mapped_thread;

/* Part of a list of values and how often each occurred. A count of 0 marks a free place. */
typedef struct rks_mapped_tally {
    struct rks_mapped_tallied {
        uint64_t value;
        uint64_t count;
    } places[RKS_MAPPED_TALLY_BLOCK];
    rks_ref next;
    uint32_t unused;
} rks_mapped_tally;

typedef struct rks_mapped_request {
    int64_t offset;
    int64_t length;
    uint64_t start;
    uint64_t end; /* written last */
} rks_mapped_request;

/* `capacity` requests follow it. */
typedef struct rks_mapped_trace {
    rks_ref older;
    uint32_t capacity;
    uint64_t taken; /* may exceed the capacity */
} rks_mapped_trace;

/* Bytes moved in bins of RKS_MAPPED_HEAT_NS << level. A process's blocks add up. */
typedef struct rks_mapped_heat {
    rks_ref older;
    uint16_t layer;
    uint16_t level;
    uint64_t bytes[RKS_WAYS][RKS_MAPPED_HEAT_BINS];
} rks_mapped_heat;

/* `size` bytes of Lustre's "lustre.lov" attribute follow it. */
typedef struct rks_mapped_layout {
    uint32_t size;
    uint32_t capacity;
} rks_mapped_layout;

#endif
