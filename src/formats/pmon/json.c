#include "formats/pmon/json.h"

#include <math.h>
#include <string.h>

rks_status rks_pmon_parse_json(const char *name, const char *text, size_t size, json_object **out,
                               rks_error *err)
{
    json_tokener *tokener = json_tokener_new();
    if (!tokener) return rks_fail_memory(err);
    *out = json_tokener_parse_ex(tokener, text, (int)size + 1);
    enum json_tokener_error code = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (end > size) end = size;
    if (json_object_is_type(*out, json_type_object) && end + strspn(text + end, " \t\r\n") == size)
        return RKS_OK;
    json_object_put(*out);
    *out = NULL;
    size_t line = 1;
    for (size_t i = 0; i < end; i++)
        line += text[i] == '\n';
    return rks_fail(err, RKS_ERR_FORMAT, "%s: line %zu: not valid JSON (%s)", name, line,
                    code == json_tokener_success ? "expected one object"
                                                 : json_tokener_error_desc(code));
}

static json_object *member_of_type(const json_object *object, const char *key, json_type type)
{
    json_object *member = NULL;
    json_object_object_get_ex(object, key, &member);
    return json_object_is_type(member, type) ? member : NULL;
}

json_object *rks_pmon_json_object(const json_object *object, const char *key)
{
    return member_of_type(object, key, json_type_object);
}

const char *rks_pmon_json_text(const json_object *object, const char *key)
{
    return json_object_get_string(member_of_type(object, key, json_type_string));
}

double rks_pmon_json_number(const json_object *object, const char *key)
{
    const json_object *member = member_of_type(object, key, json_type_int);
    if (!member) member = member_of_type(object, key, json_type_double);
    return member && isfinite(json_object_get_double(member)) ? json_object_get_double(member)
                                                              : NAN;
}
