/* Drishti's --config file: {"small": {"requests": 0.2}} sets small_requests. */
#include "analysis/io/drishti.h"

#include "base/file.h"
#include <json.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 20 };

static rks_status set(rks_drishti_thresholds *thresholds, const char *group, const char *key,
                      json_object *value, rks_error *err)
{
#define ROW(name, usual, largest) {#name, &thresholds->name, largest},
    const struct {
        const char *name;
        double *value;
        double largest;
    } known[] = {RKS_DRISHTI_THRESHOLDS(ROW)};
#undef ROW
    char name[100];
    snprintf(name, sizeof name, "%s_%s", group, key);
    for (size_t i = 0; i < RKS_COUNT(known); i++) {
        if (strcasecmp(name, known[i].name) != 0) continue;
        double number = json_object_get_double(value);
        bool is_number = json_object_is_type(value, json_type_double) ||
                         json_object_is_type(value, json_type_int);
        if (!is_number || !(number >= 0 && number <= known[i].largest))
            return rks_fail(err, RKS_ERR_FORMAT, "%s must be a number from 0 to %g", name,
                            known[i].largest);
        *known[i].value = number;
        return RKS_OK;
    }
    return rks_fail(err, RKS_ERR_FORMAT, "Drishti has no threshold %s; it has%s", name,
                    RKS_DRISHTI_THRESHOLDS(RKS_IO_THRESHOLD_WORD));
}

static rks_status read_groups(json_object *groups, rks_drishti_thresholds *thresholds,
                              rks_error *err)
{
    static const char shape[] = "give JSON such as {\"small\": {\"requests\": 0.2}}";
    if (!json_object_is_type(groups, json_type_object))
        return rks_fail(err, RKS_ERR_FORMAT, "is not a JSON object in UTF-8; %s", shape);
    struct json_object_iter group;
    struct json_object_iter member;
    json_object_object_foreachC(groups, group)
    {
        if (!json_object_is_type(group.val, json_type_object))
            return rks_fail(err, RKS_ERR_FORMAT, "'%s' is not an object; %s", group.key, shape);
        json_object_object_foreachC(group.val, member)
            RKS_TRY(set(thresholds, group.key, member.key, member.val, err));
    }
    return RKS_OK;
}

rks_status rks_drishti_configure(const rks_context *ctx, rks_drishti_thresholds *thresholds,
                                 rks_error *err)
{
#define USUAL(name, usual, largest) usual,
    *thresholds = (rks_drishti_thresholds){RKS_DRISHTI_THRESHOLDS(USUAL)};
#undef USUAL
    const char *path = rks_setting(ctx, "config");
    if (!rks_setting(ctx, "drishti") && (path || rks_setting(ctx, "csv")))
        return rks_fail(err, RKS_ERR_USAGE, "--%s needs --drishti", path ? "config" : "csv");
    if (!path) return RKS_OK;
    char *text;
    size_t size;
    RKS_TRY(rks_file_load(path, LARGEST_FILE, &text, &size, err));
    size_t start = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_tokener *tokener = json_tokener_new();
    rks_status status = tokener ? RKS_OK : rks_fail_memory(err);
    if (tokener) {
        json_object *groups = json_tokener_parse_ex(tokener, text + start, (int)(size - start + 1));
        bool whole = start + json_tokener_get_parse_end(tokener) >= size;
        status = read_groups(whole ? groups : NULL, thresholds, err);
        if (status != RKS_OK) rks_error_prefix(err, "%s", path);
        json_object_put(groups);
        json_tokener_free(tokener);
    }
    free(text);
    return status;
}
