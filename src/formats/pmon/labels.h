/* The distinct pairs of step and name in a stream. */
#ifndef RKS_FORMATS_PMON_LABELS_H
#define RKS_FORMATS_PMON_LABELS_H

#include "base/map.h"
#include <rankscope/pmon.h>

/* The kind of the steps "ini", "evt" and "fin". Any other step is a kind of its own. */
#define RKS_PMON_COMPONENT "comp"
/* The pseudo-component whose spans cover the phases. */
#define RKS_PMON_SLICE "PerfMonSlice"

enum { RKS_PMON_MOST_NAMES = 200000 };

typedef struct rks_pmon_label {
    uint32_t index;
    const char *step;
    const char *name;
    const char *kind;
    rks_pmon_phase phase; /* that the step belongs to; RKS_PMON_OUTSIDE for other kinds */
    bool is_slice;
    bool is_monitor; /* PerfMon's own services, whose spans do not nest */
    /* For the reader of the stream: */
    uint32_t open_nodes;
    uint32_t open_row; /* where its open span outside the graph is, or RKS_NONE */
} rks_pmon_label;

/* Starts as {0}. */
typedef struct rks_pmon_labels {
    RKS_ARRAY(rks_pmon_label *) all;
    rks_names texts;     /* "/STEP/NAME", by index of label */
    rks_names spellings; /* as in the stream, where callbacks differ in their addresses */
    RKS_ARRAY(struct rks_pmon_spelling) by_spelling;
    uint32_t last_record; /* twice its spelling, plus 1 if it was a stop */
    size_t text_bytes;
    rks_arena arena;
} rks_pmon_labels;

/* Finds or adds the label that a record spells "/STEP/NAME". `*out` is NULL if it is not one. */
rks_status rks_pmon_label_of(rks_pmon_labels *labels, const char *text, size_t length, bool is_stop,
                             rks_pmon_label **out, rks_error *err);
void rks_pmon_labels_release(rks_pmon_labels *labels);

/* Rewrites "Owner[0xADDRESS]+OFFSET" in place as "Owner{+OFFSET}", which is the same in every run.
 */
void rks_pmon_drop_address(char *callback);

#endif
