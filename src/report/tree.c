/* A report's life, and its findings. */
#include "report/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA = 1 };

const char *const rks_level_names[] = {"high", "warn", "info", "ok", NULL};

static rks_status keep_if(bool whole, rks_report **out, rks_error *err)
{
    if (whole && !(*out)->out_of_memory) return RKS_OK;
    rks_report_close(*out);
    *out = NULL;
    return rks_fail_memory(err);
}

rks_status rks_report_open_bare(rks_report **out, rks_error *err)
{
    rks_report *report = *out = calloc(1, sizeof *report);
    if (!report) return rks_fail_memory(err);
    report->root = rks_arena_alloc(&report->nodes, 1, sizeof *report->root);
    if (report->root) *report->root = (rks_node){report, json_object_new_object()};
    rks_put_integer(report->root, "schema", SCHEMA);
    return keep_if(report->root && report->root->json, out, err);
}

rks_status rks_report_open(rks_report **out, rks_error *err)
{
    RKS_TRY(rks_report_open_bare(out, err));
    rks_report *report = *out;
    rks_put_text(report->root, "kind", "");
    rks_put_bool(report->root, "complete", true);
    rks_put_text(report->root, "title", "");
    report->findings = rks_put_list(report->root, "findings");
    report->headline = rks_put_list(report->root, "headline");
    report->sections = rks_put_list(report->root, "sections");
    return keep_if(report->findings != NULL, out, err);
}

void rks_report_close(rks_report *report)
{
    if (!report) return;
    if (report->root) json_object_put(report->root->json);
    rks_arena_release(&report->nodes);
    free(report);
}

rks_node *rks_report_data(rks_report *report)
{
    return report->root;
}

rks_node *rks_report_headline(rks_report *report)
{
    return report->headline;
}

void rks_report_title(rks_report *report, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    rks_put_formatted(report->root, "title", format, values);
    va_end(values);
}

void rks_report_trip_gate(rks_report *report)
{
    report->gate_tripped = true;
}

bool rks_report_gate_tripped(const rks_report *report)
{
    return report && report->gate_tripped;
}

/* What orders findings, kept beside each one's JSON. */
typedef struct standing {
    rks_finding finding;
    size_t added;
} standing;

rks_node *rks_report_finding(rks_report *report, const rks_finding *finding, const char *summary,
                             ...)
{
    standing *place = rks_arena_alloc(&report->nodes, 1, sizeof *place);
    if (!place) report->out_of_memory = true;
    rks_node *node = place ? rks_put_object(report->findings, NULL) : NULL;
    if (!node) return NULL;
    *place = (standing){*finding, json_object_array_length(report->findings->json)};
    if (isnan(finding->seconds)) place->finding.seconds = 0;
    json_object_set_userdata(node->json, place, NULL);

    rks_put_text(node, "id", finding->id);
    rks_put_text(node, "level", rks_level_names[finding->level]);
    rks_put_number(node, "seconds", finding->seconds);
    va_list values;
    va_start(values, summary);
    rks_put_formatted(node, "summary", summary, values);
    va_end(values);
    rks_put_text(node, "advice", finding->advice ? finding->advice : "");
    if (finding->example) rks_put_text(node, "example", finding->example);
    rks_put_list(node, "evidence");
    return node;
}

bool rks_report_find(const rks_report *report, const char *id, rks_finding *found)
{
    *found = (rks_finding){0};
    for (size_t at = 0; at < json_object_array_length(report->findings->json); at++) {
        json_object *finding = json_object_array_get_idx(report->findings->json, at);
        const standing *place = json_object_get_userdata(finding);
        const char *own = json_object_get_string(json_object_object_get(finding, "id"));
        if (own && strcmp(own, id) == 0 && (!found->id || place->finding.seconds > found->seconds))
            *found = (rks_finding){id, place->finding.level, place->finding.seconds};
    }
    return found->id != NULL;
}

void rks_finding_evidence(rks_node *finding, const char *format, ...)
{
    rks_node evidence = rks_node_member(finding, "evidence");
    va_list values;
    va_start(values, format);
    rks_put_formatted(&evidence, NULL, format, values);
    va_end(values);
}

void rks_finding_moment(rks_node *finding, double begin_s, double end_s, int64_t rank)
{
    rks_node *moment = rks_put_object(finding, "moment");
    rks_put_number(moment, "begin_s", begin_s);
    rks_put_number(moment, "end_s", end_s);
    rks_put_integer(moment, "rank", rank);
}

static int worst_first(const void *left, const void *right)
{
    const standing *a = json_object_get_userdata(*(json_object *const *)left);
    const standing *b = json_object_get_userdata(*(json_object *const *)right);
    if (a->finding.leads != b->finding.leads) return a->finding.leads ? -1 : 1;
    if (a->finding.seconds != b->finding.seconds)
        return a->finding.seconds > b->finding.seconds ? -1 : 1;
    if (a->finding.level != b->finding.level) return a->finding.level < b->finding.level ? -1 : 1;
    return a->added < b->added ? -1 : 1;
}

static int highest_level_first(const void *left, const void *right)
{
    const standing *a = json_object_get_userdata(*(json_object *const *)left);
    const standing *b = json_object_get_userdata(*(json_object *const *)right);
    if (a->finding.level != b->finding.level) return a->finding.level < b->finding.level ? -1 : 1;
    return worst_first(left, right);
}

void rks_report_order_by_level(rks_report *report)
{
    report->orders_by_level = true;
}

/* The bulky parts go last, so that the JSON starts with what programs want. */
static void move_to_end(rks_report *report, const char *key, json_object *value)
{
    json_object_get(value);
    json_object_object_del(report->root->json, key);
    if (json_object_object_add(report->root->json, key, value) == 0) return;
    json_object_put(value);
    report->out_of_memory = true;
}

rks_status rks_report_finish(rks_report *report, const char *kind, bool complete, rks_error *err)
{
    if (report->out_of_memory) return rks_fail_memory(err);
    rks_put_text(report->root, "kind", kind);
    /* A file may say itself that it was made from damaged input. */
    if (!complete) rks_put_bool(report->root, "complete", false);
    json_object_array_sort(report->findings->json,
                           report->orders_by_level ? highest_level_first : worst_first);
    move_to_end(report, "headline", report->headline->json);
    move_to_end(report, "sections", report->sections->json);
    return report->out_of_memory ? rks_fail_memory(err) : RKS_OK;
}
