/* The tiles of one slice and band, while the band's rows are added to them one after another. */
#ifndef RKS_FORMATS_PV3D_EXT_DRAFT_H
#define RKS_FORMATS_PV3D_EXT_DRAFT_H

#include "formats/pv3d/ext/plan.h"
#include "formats/pv3d/ext/sink.h"

/* The fixed columns, layer by layer. */
typedef enum rks_ext_fixed {
    RKS_EXT_CALL_DEPTH,
    RKS_EXT_CALL_OPEN,
    RKS_EXT_CALL_COUNT,
    RKS_EXT_CALL_TIME,
    RKS_EXT_CALL_STEP,
    RKS_EXT_CALL_GUESSED,
    RKS_EXT_EVENT_COUNT,
    RKS_EXT_EVENT_TIME,
    RKS_EXT_EVENT_SKIP,
    RKS_EXT_EVENT_KIND,
    RKS_EXT_CALL_BEGAN,
    RKS_EXT_CALL_ENDS,
    RKS_EXT_MPI_CALLS,
    RKS_EXT_MPI_WAITS,
    RKS_EXT_MPI_TIME,
    RKS_EXT_GAP_BEGAN,
    RKS_EXT_GAP_ENDS,
    RKS_EXT_SAMPLE_COUNT,
    RKS_EXT_SAMPLE_TIME,
    RKS_EXT_SAMPLE_METRIC,
    RKS_EXT_SAMPLE_SKIP,
    RKS_EXT_FIXED_LIMIT,
} rks_ext_fixed;

/* Columns that a tile has only if its events call for them: a counter's, or an attribute's. */
typedef struct rks_ext_extra {
    uint32_t index; /* of the definition */
    uint8_t type;   /* of an attribute; RKS_TYPE_NONE also for a counter */
    bool is_counter;
    rks_ext_column values;
    rks_ext_column at;
} rks_ext_extra;

typedef struct rks_ext_extras {
    RKS_ARRAY(rks_ext_extra) list;
    rks_map by_key;
} rks_ext_extras;

/* The events of one kind. The columns of its fixed fields take rks_ext_put_change(). */
typedef struct rks_ext_fields {
    struct rks_ext_fields *next;
    uint32_t count;
    uint8_t kind;
    uint8_t fixed;
    bool has_list;
    rks_ext_column columns[];
} rks_ext_fields;

typedef struct rks_ext_draft {
    /* These three are of the row being added. */
    uint32_t open_at_end;
    uint32_t first_sample;
    uint64_t sample_time;
    bool is_live; /* some row has begun and not ended */
    bool failed;
    rks_ext_fields *kinds; /* what `fields` has, as a list */
    rks_ext_column fixed[RKS_EXT_FIXED_LIMIT];
    rks_ext_fields *fields[RKS_EVENT_LIMIT];
    rks_ext_extras extras[RKS_EXT_SAMPLES + 1]; /* per layer */
} rks_ext_draft;

void rks_ext_draft_init(rks_ext_draft *draft);
void rks_ext_draft_release(rks_ext_draft *draft);

/* A row visits each draft only briefly, so the next ones are fetched into the cache while it is in
 * this one. At least three more must follow it. */
void rks_ext_draft_look_ahead(const rks_ext_draft *draft);

/* These give NULL, and mark the draft as failed, if memory is short. */
rks_ext_fields *rks_ext_draft_add_fields(rks_ext_draft *draft, uint8_t kind);
rks_ext_column *rks_ext_draft_counter(rks_ext_draft *draft, uint32_t counter, rks_type type);

/* Gives an attribute to a step or entry of a layer. */
void rks_ext_draft_attach(rks_ext_draft *draft, rks_ext_layer layer, uint32_t entry,
                          const rks_attribute_value *attribute);

/* Where drafts go. */
typedef struct rks_ext_outlet {
    const rks_ext_plan *plan;
    rks_ext_sink *sink;
    rks_ext_table table;
    uint32_t band;
} rks_ext_outlet;

/* Hands over one layer's tile, unless it has nothing to say, and empties its columns. */
rks_status rks_ext_draft_flush(rks_ext_draft *draft, rks_ext_layer layer, uint32_t slice,
                               rks_ext_outlet *out, rks_error *err);

#endif
