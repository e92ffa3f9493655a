/* Adding values to a report's document. */
#include "report/document.h"

#include "base/text.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool usable(const rks_node *node)
{
    return node && node->json;
}

/* Takes `value`; NULL is JSON's null. */
static bool insert(rks_node *parent, const char *key, json_object *value)
{
    int result = json_object_is_type(parent->json, json_type_array)
                     ? json_object_array_add(parent->json, value)
                     : json_object_object_add(parent->json, key, value);
    if (result == 0) return true;
    json_object_put(value);
    parent->report->out_of_memory = true;
    return false;
}

/* The text, or a copy in which every byte that is not UTF-8 became U+FFFD. */
static const char *as_utf8(rks_report *report, const char *text)
{
    bool valid = true;
    for (const char *at = text; valid && *at;)
        valid = rks_text_next(&at) != 0xFFFD;
    if (valid) return text;
    char *copy = rks_arena_alloc(&report->nodes, strlen(text) + 1, 3);
    for (char *end = copy; copy && *text;) {
        const char *start = text;
        end = rks_text_next(&text) == 0xFFFD ? stpcpy(end, "\xEF\xBF\xBD")
                                             : mempcpy(end, start, (size_t)(text - start));
    }
    return copy;
}

static bool attach(rks_node *parent, const char *key, json_object *value)
{
    key = as_utf8(parent->report, key ? key : "?");
    if (key && value) return insert(parent, key, value);
    json_object_put(value);
    parent->report->out_of_memory = true;
    return false;
}

static rks_node *put_container(rks_node *parent, const char *key, json_object *(*create)(void))
{
    if (!usable(parent)) return NULL;
    rks_node *node = rks_arena_alloc(&parent->report->nodes, 1, sizeof *node);
    json_object *json = node ? create() : NULL;
    if (!attach(parent, key, json) || !node) return NULL;
    *node = (rks_node){parent->report, json};
    return node;
}

rks_node *rks_put_object(rks_node *parent, const char *key)
{
    return put_container(parent, key, json_object_new_object);
}

rks_node *rks_put_list(rks_node *parent, const char *key)
{
    return put_container(parent, key, json_object_new_array);
}

void rks_put_text(rks_node *parent, const char *key, const char *text)
{
    if (!usable(parent)) return;
    if (!text) {
        insert(parent, key, NULL);
        return;
    }
    text = as_utf8(parent->report, text);
    attach(parent, key, text ? json_object_new_string(text) : NULL);
}

void rks_put_formatted(rks_node *parent, const char *key, const char *format, va_list values)
{
    if (!usable(parent)) return;
    char *text;
    if (vasprintf(&text, format, values) < 0) {
        parent->report->out_of_memory = true;
        return;
    }
    rks_put_text(parent, key, text);
    free(text);
}

void rks_put_integer(rks_node *parent, const char *key, int64_t value)
{
    if (usable(parent)) attach(parent, key, json_object_new_int64(value));
}

static void put_double(rks_node *parent, const char *key, double value, bool exact)
{
    if (!usable(parent)) return;
    if (!isfinite(value)) {
        insert(parent, key, NULL);
    } else if (fabs(value) <= 0x1p53 && value == floor(value)) {
        rks_put_integer(parent, key, (int64_t)value);
    } else {
        char digits[32];
        snprintf(digits, sizeof digits, "%.*g", exact ? 15 : 6, value);
        if (exact && strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
        /* A program that embeds the library may have set a locale with a decimal comma. */
        char *comma = strchr(digits, ',');
        if (comma) *comma = '.';
        attach(parent, key, json_object_new_double_s(value, digits));
    }
}

void rks_put_number(rks_node *parent, const char *key, double value)
{
    put_double(parent, key, value, true);
}

void rks_put_rounded(rks_node *parent, double value)
{
    put_double(parent, NULL, value, false);
}

void rks_put_id(rks_node *parent, const char *key, uint64_t id)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, id);
    rks_put_text(parent, key, digits);
}

void rks_put_bool(rks_node *parent, const char *key, bool value)
{
    if (usable(parent)) attach(parent, key, json_object_new_boolean(value));
}

rks_node rks_node_member(const rks_node *parent, const char *key)
{
    if (!usable(parent)) return (rks_node){0};
    return (rks_node){parent->report, json_object_object_get(parent->json, key)};
}

size_t rks_member_choice(json_object *object, const char *key, const char *const *names)
{
    const char *text = json_object_get_string(json_object_object_get(object, key));
    size_t position = 0;
    while (names[position] && !(text && strcmp(names[position], text) == 0))
        position++;
    return position;
}
