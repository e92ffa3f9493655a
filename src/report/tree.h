/* Builds a report. Nothing here fails on the spot: a report remembers that memory ran short, every
 * function accepts the NULL that an earlier one then returned, and the job fails at its end.
 * Texts are copied, and may be any bytes. */
#ifndef RKS_REPORT_TREE_H
#define RKS_REPORT_TREE_H

#include "base/context.h"
#include <rankscope/report.h>

rks_status rks_report_open(rks_report **out, rks_error *err);
/* Has only "schema", and serves only rks_report_data() and rks_report_json(). */
rks_status rks_report_open_bare(rks_report **out, rks_error *err);
/* Sorts the findings and sets "schema", "kind" and "complete". The jobs call it. */
rks_status rks_report_finish(rks_report *report, const char *kind, bool complete, rks_error *err);
/* Lets `edit` change every text in place, within `size` bytes. */
typedef void rks_text_edit_fn(const void *user, char *text, size_t size);
void rks_report_edit_texts(rks_report *report, rks_text_edit_fn *edit, const void *user);
/* Does so by the aliases of `ctx`: see base/alias.h. */
void rks_report_unalias(rks_report *report, const rks_context *ctx);
/* The JSON form as a text that the caller frees. */
rks_status rks_report_json(const rks_report *report, char **json, rks_error *err);

void rks_report_title(rks_report *report, const char *format, ...) RKS_PRINTF(2, 3);
void rks_report_trip_gate(rks_report *report);
/* Makes the level decide the findings' order first, for findings whose seconds do not compare. */
void rks_report_order_by_level(rks_report *report);

/* Data for programs: keys of the JSON form. In a list, `key` is NULL. NaN becomes null. */
typedef struct rks_node rks_node;

rks_node *rks_report_data(rks_report *report);
rks_node *rks_put_object(rks_node *parent, const char *key);
rks_node *rks_put_list(rks_node *parent, const char *key);
void rks_put_text(rks_node *parent, const char *key, const char *text);
void rks_put_number(rks_node *parent, const char *key, double value);
void rks_put_integer(rks_node *parent, const char *key, int64_t value);
void rks_put_id(rks_node *parent, const char *key, uint64_t id); /* as a string */
void rks_put_bool(rks_node *parent, const char *key, bool value);

typedef enum rks_level { RKS_LEVEL_HIGH, RKS_LEVEL_WARN, RKS_LEVEL_INFO, RKS_LEVEL_OK } rks_level;

typedef struct rks_finding {
    const char *id;
    rks_level level;
    double seconds;
    const char *advice;
    const char *example; /* optional: a few lines of code or commands */
    bool leads;          /* stands before the others, which go by seconds, then level */
} rks_finding;

/* Adds a finding with its summary. The result takes more keys through rks_put_*(). */
rks_node *rks_report_finding(rks_report *report, const rks_finding *finding, const char *summary,
                             ...) RKS_PRINTF(3, 4);
/* Gives the level and seconds of the costliest finding so far with this id. False if there is none.
 */
bool rks_report_find(const rks_report *report, const char *id, rks_finding *found);
void rks_finding_evidence(rks_node *finding, const char *format, ...) RKS_PRINTF(2, 3);
/* Where the viewer jumps: seconds from the trace's origin, and a rank or -1. */
void rks_finding_moment(rks_node *finding, double begin_s, double end_s, int64_t rank);

/* What people read: sections of blocks. */
typedef enum rks_unit {
    RKS_UNIT_TEXT,
    RKS_UNIT_ID, /* a whole number without separators: a rank, an OST */
    RKS_UNIT_COUNT,
    RKS_UNIT_NUMBER,
    RKS_UNIT_SECONDS,
    RKS_UNIT_BYTES,
    RKS_UNIT_BYTES_PER_SECOND,
    RKS_UNIT_RATIO,  /* shown as a percentage */
    RKS_UNIT_CHANGE, /* a ratio of growth: a percentage, or "12 times" once that reads better */
} rks_unit;

/* The headline figures, shown above the findings. Fill it with rks_fact() and rks_fact_text(). */
rks_node *rks_report_headline(rks_report *report);
rks_node *rks_report_section(rks_report *report, const char *id, const char *title);

void rks_section_note(rks_node *section, const char *format, ...) RKS_PRINTF(2, 3);

rks_node *rks_section_facts(rks_node *section);
void rks_fact(rks_node *facts, const char *label, rks_unit unit, double value);
void rks_fact_text(rks_node *facts, const char *label, const char *format, ...) RKS_PRINTF(3, 4);

typedef struct rks_column {
    const char *title;
    rks_unit unit;
} rks_column;

/* `columns` ends with {0}. The terminal shows the first `terminal_rows`; 0 hides the table there.
 * Cells are added row by row. NaN reads "unknown". */
rks_node *rks_section_table(rks_node *section, const char *title, const rks_column *columns,
                            size_t terminal_rows);
void rks_cell(rks_node *table, double value);
void rks_cell_text(rks_node *table, const char *text);

/* Charts appear in HTML and JSON. Keep each to a few thousand values. */
typedef enum rks_chart_style {
    RKS_CHART_BARS,    /* labelled horizontal bars, series side by side */
    RKS_CHART_STACKED, /* the same, series end to end */
    RKS_CHART_COLUMNS, /* labelled vertical bars, as for a histogram */
    RKS_CHART_LINES,   /* over numeric x */
    RKS_CHART_POINTS,  /* the same, as dots */
} rks_chart_style;

/* `x` describes the labels or x values, `y` the series' values. */
rks_node *rks_section_chart(rks_node *section, const char *title, rks_chart_style style,
                            rks_column x, rks_column y);
void rks_chart_label(rks_node *chart, const char *label);
/* `x` is NULL for the labelled styles. */
void rks_chart_series(rks_node *chart, const char *name, const double *x, const double *y,
                      size_t count);

typedef struct rks_heatmap_axis {
    rks_column what;
    size_t cells;
    double from; /* the cells divide [from, to) evenly */
    double to;
} rks_heatmap_axis;

/* `values` has y.cells rows of x.cells; at most about 256 by 256. */
void rks_section_heatmap(rks_node *section, const char *title, rks_heatmap_axis x,
                         rks_heatmap_axis y, rks_column value, const double *values);

/* A flame graph. Add frames in depth-first order, with inclusive values; roots have depth 0. */
rks_node *rks_section_flame(rks_node *section, const char *title, rks_unit unit);
void rks_flame_frame(rks_node *flame, unsigned depth, const char *name, double value);
/* Gives the last frame the colour of a region group, by its number in docs/pv3d-extensions.md. */
void rks_flame_group(rks_node *flame, unsigned group);

typedef enum rks_cut_how { RKS_CUT_OMITTED, RKS_CUT_SAMPLED, RKS_CUT_ESTIMATED } rks_cut_how;

typedef struct rks_cut {
    rks_cut_how how;
    double shown; /* so many of `total` are shown, or went into the estimate */
    double total;
    const char *what; /* plural: "functions" */
    const char *rest; /* optional: how to get the rest, such as "--json has all" */
} rks_cut;

/* Says that the block last added to `section` is not all there is. Does nothing if it is. */
void rks_section_cut(rks_node *section, const rks_cut *cut);

/* Fills an empty report from one or more inputs. */
typedef rks_status rks_describe_fn(rks_context *ctx, const char *const *paths, size_t count,
                                   rks_report *report, rks_error *err);

#endif
