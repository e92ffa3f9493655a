/* What the diffs of all kinds share: changes with the biggest first, and the "fail-over" gate. */
#ifndef RKS_REPORT_COMPARE_H
#define RKS_REPORT_COMPARE_H

#include "base/context.h"
#include "base/map.h"
#include "report/tree.h"

typedef enum rks_side { RKS_BEFORE, RKS_AFTER } rks_side;

typedef struct rks_change {
    const char *name;
    double value[2]; /* by rks_side; NaN in a run that lacks the name */
} rks_change;

/* One quantity of two runs, joined by name. Starts as {0}. */
typedef struct rks_changes {
    RKS_ARRAY(rks_change) rows;
    rks_names names;
} rks_changes;

/* Adds `value` to what `name`, which is copied, has on one side. NaN adds nothing. */
rks_status rks_changes_add(rks_changes *changes, rks_side side, const char *name, double value,
                           rks_error *err);
/* Puts the biggest change, up or down, first. Nothing may be added afterwards. */
void rks_changes_sort(rks_changes *changes);
void rks_changes_release(rks_changes *changes);

/* After minus before, where a missing side counts as 0. */
double rks_change_amount(const rks_change *change);

typedef struct rks_change_table {
    const char *key; /* of the JSON list of {name, before, after, change, ratio}; NULL for none */
    const char *title;
    const char *what; /* the title of the names' column */
    rks_unit unit;
    size_t terminal_rows;
} rks_change_table;

/* Shows changes, in the order given, in `section` and in the report's data. */
void rks_compare_table(rks_report *report, rks_node *section, const rks_change_table *table,
                       const rks_change *changes, size_t count);

/* The allowed slowdown as a ratio, from "fail-over" ("5" or "5%"); NaN if it is not set.
 * Call it before reading the inputs to refuse a bad value early. */
rks_status rks_compare_allowance(const rks_context *ctx, double *ratio, rks_error *err);

/* Judges the seconds that decide a diff, such as {"Run time", {before, after}}: fills the headline,
 * adds the leading finding ("slower", "faster" or "unchanged") and the JSON key "gate", and trips
 * the gate if the slowdown is over the allowance. With an allowance, a NaN is an error, so that a
 * gate never passes for want of a figure. */
rks_status rks_compare_verdict(const rks_context *ctx, rks_report *report,
                               const rks_change *seconds, rks_error *err);
/* The same for runs that fail any gate if `failure`, such as "there is a new leak", is not NULL. */
rks_status rks_compare_gate(const rks_context *ctx, rks_report *report, const rks_change *seconds,
                            const char *failure, rks_error *err);

#endif
