/* JSON inputs. */
#ifndef RKS_FORMATS_PMON_JSON_H
#define RKS_FORMATS_PMON_JSON_H

#include "base/error.h"
#include <json-c/json.h>

/* Parses one object, which the caller releases with json_object_put(). `text` ends with a NUL. */
rks_status rks_pmon_parse_json(const char *name, const char *text, size_t size, json_object **out,
                               rks_error *err);

/* Members of an object. Each gives NULL or NaN for one that is absent or of another type. */
json_object *rks_pmon_json_object(const json_object *object, const char *key);
const char *rks_pmon_json_text(const json_object *object, const char *key);
double rks_pmon_json_number(const json_object *object, const char *key);

#endif
