/* A trace's definitions: lossless records, and dense arrays of what consumers need.
 *
 * Every reference is an index, valid or RKS_NONE; indices follow the order of definition. Texts are
 * never NULL. Enumerations hold OTF2's values (OTF2_PARADIGM_MPI and so on). No parents form a
 * cycle. To make definitions see trace/define.h. */
#ifndef RKS_TRACE_DEFS_H
#define RKS_TRACE_DEFS_H

#include "trace/records.h"
#include "trace/roles.h"
#include <otf2/OTF2_Events.h>

typedef struct rks_location {
    uint64_t id;
    const char *name;
    uint64_t declared_events; /* often wrong: see rks_trace_estimate() */
    uint32_t process;         /* or RKS_NONE */
    uint32_t rank;            /* always valid. A stream or meter has that of its host process. */
    uint32_t thread;          /* position in its rank; 0 is the main thread */
    OTF2_LocationType type;
    /* It repeats or annotates the time of another, as Python's frames do: shown, not analysed. */
    bool is_aside;
} rks_location;

/* Properties of a location that set `is_aside`, and `is_absent` for its rank. */
#define RKS_PROPERTY_ASIDE "RANKSCOPE::ASIDE"
#define RKS_PROPERTY_ABSENT "RANKSCOPE::ABSENT"

/* An OTF2 location group. */
typedef struct rks_process {
    const char *name;
    uint32_t node; /* or RKS_NONE */
    uint32_t rank; /* RKS_NONE if it has no locations */
    OTF2_LocationGroupType type;
} rks_process;

/* MPI's world ranks come first, then other processes in order of definition. */
typedef struct rks_rank {
    const uint32_t *locations; /* the main thread, other threads, GPU streams, meters */
    uint32_t location_count;   /* at least 1 */
    bool is_absent; /* it was not recorded, and only keeps the numbers of the others right */
} rks_rank;

/* The members of a communicator, as locations; one that cannot be resolved is RKS_NONE. */
typedef struct rks_members {
    const uint32_t *locations;
    uint32_t count;
    uint32_t peer_count;
    const uint32_t *peers;  /* what the peers and roots in events index */
    const uint32_t *sorted; /* positions, by ascending location */
} rks_members;

typedef struct rks_comm {
    const char *name;
    rks_members members; /* none if `is_self` */
    rks_members others;  /* the second group if `is_inter` */
    uint32_t parent;
    OTF2_Paradigm paradigm;
    bool is_self;
    bool is_inter;
} rks_comm;

typedef struct rks_metric_member {
    const char *name;
    const char *description;
    const char *unit;
    double scale; /* value * scale is in `unit` */
    OTF2_MetricType type;
    OTF2_MetricMode mode;
    uint8_t value_type; /* rks_type */
} rks_metric_member;

/* A metric class, or an instance of one. Value k of a Metric event belongs to members[k]; check
 * the event's own count against `member_count`. */
typedef struct rks_metric {
    const uint32_t *members; /* all valid */
    uint32_t member_count;
    uint32_t metric_class; /* itself, unless it is an instance */
    OTF2_MetricOccurrence occurrence;
} rks_metric;

typedef struct rks_system_node {
    const char *name;
    const char *class_name; /* "machine", "node" */
    uint32_t parent;
} rks_system_node;

typedef struct rks_dimension {
    const char *name;
    uint32_t size;
    bool periodic;
} rks_dimension;

typedef struct rks_topology {
    const char *name;
    const rks_dimension *dimensions;
    uint32_t dimension_count;
    uint32_t comm;
    uint32_t place_count;
    uint32_t *locations;   /* per place, all valid */
    uint32_t *coordinates; /* per place, `dimension_count` values within the sizes */
} rks_topology;

typedef struct rks_attribute {
    const char *name;
    const char *description;
    uint8_t type; /* rks_type */
} rks_attribute;

typedef struct rks_calling_context {
    uint32_t region; /* or RKS_NONE */
    uint32_t parent;
} rks_calling_context;

typedef struct rks_window {
    const char *name;
    uint32_t comm;
} rks_window;

/* A key and value of the archive: "creator", "description", "machine", or an OTF2 property. */
typedef struct rks_property {
    const char *key;
    const char *value;
} rks_property;

/* The definitions that references of one type name. */
typedef struct rks_space {
    RKS_ARRAY(uint32_t) records; /* by index, the position in `rks_defs.records` */
    rks_map by_id;               /* only those whose id differs from their index */
    uint32_t dense;              /* ids below this equal their index */
} rks_space;

typedef struct rks_defs {
    uint64_t ticks_per_second; /* not 0 */
    uint64_t origin;           /* the tick that people see as second 0 */
    uint64_t declared_length;  /* often wrong: see rks_trace_extent() */
    uint64_t wall_origin_ns;   /* `origin` as nanoseconds since 1970, or 0 if unknown */

    uint32_t location_count, process_count, rank_count, region_count, comm_count;
    uint32_t metric_member_count, metric_count, node_count, topology_count, attribute_count;
    uint32_t context_count, window_count;
    uint32_t mpi_rank_count; /* 0 without MPI */
    rks_location *locations;
    rks_process *processes;
    rks_rank *ranks;
    uint32_t *locations_by_rank; /* all locations, by rank and then thread */
    rks_region *regions;
    rks_comm *comms;
    rks_metric_member *metric_members;
    rks_metric *metrics;
    rks_system_node *nodes;
    rks_topology *topologies;
    rks_attribute *attributes;
    rks_calling_context *contexts;
    rks_window *windows;

    RKS_ARRAY(rks_property) properties;
    RKS_ARRAY(rks_def) records;
    rks_space spaces[RKS_SPACE_LIMIT];

    rks_names added_strings;
    RKS_ARRAY(uint32_t) added_string_ids;
    rks_arena arena;
    bool out_of_memory;
} rks_defs;

static inline uint32_t rks_defs_count(const rks_defs *defs, rks_type space)
{
    return (uint32_t)defs->spaces[space].records.count;
}

/* `index` must be valid. */
static inline const rks_def *rks_defs_record(const rks_defs *defs, rks_type space, uint64_t index)
{
    return &defs->records.items[defs->spaces[space].records.items[index]];
}

/* The index of the definition that its source calls `id`, or RKS_NONE. */
static inline uint32_t rks_defs_index(const rks_defs *defs, rks_type space, uint64_t id)
{
    const rks_space *known = &defs->spaces[space];
    return id < known->dense ? (uint32_t)id : rks_map_get(&known->by_id, id);
}

/* Both give "" for RKS_NONE. The second names a definition of any space: a file, a parameter. */
const char *rks_defs_string(const rks_defs *defs, uint64_t index);
const char *rks_defs_name(const rks_defs *defs, rks_type space, uint64_t index);
/* "" if the archive has no such property. */
const char *rks_defs_property(const rks_defs *defs, const char *key);

static inline double rks_defs_seconds(const rks_defs *defs, double ticks)
{
    return ticks / (double)defs->ticks_per_second;
}

/* The position among `members` of a location or else of its rank's main thread, or RKS_NONE. */
uint32_t rks_members_position(const rks_defs *defs, const rks_members *members, uint32_t location);

/* The location that an event of `location` means by `peer` (or root) in `comm`, or RKS_NONE. */
static inline uint32_t rks_comm_peer(const rks_defs *defs, uint64_t comm, uint32_t location,
                                     uint64_t peer)
{
    if (comm >= defs->comm_count) return RKS_NONE;
    const rks_comm *within = &defs->comms[comm];
    if (within->is_self) return defs->ranks[defs->locations[location].rank].locations[0];
    const rks_members *side = &within->members;
    if (within->is_inter && rks_members_position(defs, side, location) != RKS_NONE)
        side = &within->others;
    return peer < side->peer_count ? side->peers[peer] : RKS_NONE;
}

/* All records and properties as versioned bytes, which the caller frees, and back. */
rks_status rks_defs_pack(const rks_defs *defs, uint8_t **bytes, size_t *size, rks_error *err);
/* The same bytes, handed out in pages of `page_size` but for the last. */
typedef rks_status rks_page_fn(void *user, const uint8_t *bytes, size_t size, rks_error *err);
rks_status rks_defs_pack_pages(const rks_defs *defs, size_t page_size, rks_page_fn *take,
                               void *user, rks_error *err);
rks_status rks_defs_unpack(const uint8_t *bytes, size_t size, rks_defs **out, rks_error *err);

/* The memory that they take. */
uint64_t rks_defs_size(const rks_defs *defs);

void rks_defs_close(rks_defs *defs);

#endif
