/* A report is a JSON document; docs/reports.md gives its shape. For the files of this folder. */
#ifndef RKS_REPORT_DOCUMENT_H
#define RKS_REPORT_DOCUMENT_H

#include "base/arena.h"
#include "report/tree.h"
#include <json.h>
#include <stdarg.h>

struct rks_node {
    rks_report *report;
    json_object *json;
};

struct rks_report {
    rks_node *root;
    rks_node *findings;
    rks_node *headline;
    rks_node *sections;
    rks_arena nodes;
    bool out_of_memory;
    bool gate_tripped;
    bool orders_by_level;
};

/* By rks_level, rks_unit and rks_cut_how, each ending with NULL. */
extern const char *const rks_level_names[];
extern const char *const rks_unit_names[];
extern const char *const rks_cut_names[];

void rks_put_formatted(rks_node *parent, const char *key, const char *format, va_list values);
/* With six digits, which is plenty for a chart. */
void rks_put_rounded(rks_node *parent, double value);

/* A view of one of `parent`'s members, for adding to it. Usable even if `parent` is NULL. */
rks_node rks_node_member(const rks_node *parent, const char *key);

/* The position of the member's text in `names`, or the position of their NULL. */
size_t rks_member_choice(json_object *object, const char *key, const char *const *names);

void rks_report_print_text(const rks_report *report, bool colour, FILE *stream);

#endif
