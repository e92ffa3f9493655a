#include "explain.h"
#include "analysis/trace/analysis.h"
#include "report/tree.h"
#include "trace/align.h"
#include <string.h>

json_object *explain(paper *p, const char *options)
{
    rks_context *ctx = test_context(options);
    rks_trace *trace = paper_trace(p, ctx);
    rks_report *report;
    if (rks_setting(ctx, "align-clocks")) assert_ok(rks_trace_align_clocks(ctx, trace, &test_err));
    assert_ok(rks_report_open(&report, &test_err));
    assert_ok(rks_analysis_report(ctx, trace, report, &test_err));
    assert_ok(rks_report_finish(report, "trace", true, &test_err));
    json_object *json = test_json(report);
    rks_report_close(report);
    rks_trace_close(trace);
    return json;
}

double number_at(json_object *json, const char *pointer)
{
    json_object *value = json ? test_at(json, pointer) : NULL;
    if (!value) fail_msg("%s is missing or null", pointer);
    return json_object_get_double(value);
}

const char *text_at(json_object *json, const char *pointer)
{
    return json_object_get_string(test_at(json, pointer));
}

json_object *item_with(json_object *json, const char *list, const char *key, const char *text)
{
    json_object *items = test_at(json, list);
    for (size_t i = 0; i < json_object_array_length(items); i++) {
        json_object *item = json_object_array_get_idx(items, i);
        if (strcmp(json_object_get_string(json_object_object_get(item, key)), text) == 0)
            return item;
    }
    return NULL;
}
