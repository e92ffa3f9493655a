/* Finds the fields of one trace event in its text, without copying or converting any. */
#ifndef RKS_FORMATS_CHROME_EVENT_H
#define RKS_FORMATS_CHROME_EVENT_H

#include "formats/chrome/tokens.h"

/* The keys that are read: those of the event, then those of its "args". */
typedef enum rks_chrome_key {
    RKS_KEY_PHASE,
    RKS_KEY_CATEGORY,
    RKS_KEY_NAME,
    RKS_KEY_PID,
    RKS_KEY_TID,
    RKS_KEY_TIME,
    RKS_KEY_DURATION,
    RKS_KEY_ID,
    RKS_KEY_ARGS,

    RKS_ARG_NAME,
    RKS_ARG_VALUE,
    RKS_ARG_SORT_INDEX,
    RKS_ARG_CORRELATION,
    RKS_ARG_SHAPES,
    RKS_ARG_TYPES,
    RKS_ARG_INPUTS,
    RKS_ARG_BYTES,
    RKS_ARG_TAG,
    RKS_ARG_GRID,
    RKS_ARG_BLOCK,
    RKS_ARG_STEP,
    RKS_ARG_HLO_OP,
    RKS_ARG_FILE_HASH,
    RKS_ARG_RESULT,
    RKS_ARG_COLLECTIVE,
    RKS_ARG_ELEMENTS,
    RKS_ARG_ELEMENT_TYPE,
    RKS_ARG_GROUP,
    RKS_ARG_GROUP_RANKS,
    RKS_ARG_GROUP_SIZE,
    RKS_ARG_SEQUENCE,
    RKS_ARG_RECEIVER,
    RKS_ARG_SENDER,
    RKS_ARG_MEMORY_CHANGE,
    RKS_ARG_DEVICE_TYPE,
    RKS_ARG_DEVICE,
    RKS_ARG_ALLOCATED,
    RKS_ARG_RESERVED,
    RKS_KEY_LIMIT,
} rks_chrome_key;

typedef struct rks_chrome_event {
    uint64_t present; /* a bit for each key; the other values are stale */
    bool repaired;    /* it is not valid JSON, but its meaning is clear */
    rks_json_value values[RKS_KEY_LIMIT];
} rks_chrome_event;

static inline bool rks_chrome_has(const rks_chrome_event *event, rks_chrome_key key)
{
    return event->present >> key & 1;
}

/* An empty string if the event lacks the key. */
static inline rks_json_value rks_chrome_get(const rks_chrome_event *event, rks_chrome_key key)
{
    return rks_chrome_has(event, key) ? event->values[key]
                                      : (rks_json_value){"", 0, RKS_JSON_PLAIN};
}

typedef enum rks_chrome_parse_result {
    RKS_PARSE_DONE,
    RKS_PARSE_SHORT,   /* the text ends inside the event */
    RKS_PARSE_INVALID, /* beyond repair */
} rks_chrome_parse_result;

/* Parses the object at `*at`, and on success moves past it. `end` is followed by the padding. */
rks_chrome_parse_result rks_chrome_parse_event(const char **at, const char *end,
                                               rks_chrome_event *event);

/* Parses the value that a text starts with. The text is followed by the padding. */
bool rks_json_parse_value(const char *text, size_t length, rks_json_value *value);

/* Steps through an array or object that was parsed before. `*rest` starts as the whole. `key` is
 * NULL for an array. False after the last element. */
bool rks_json_next_element(rks_json_value *rest, rks_json_value *key, rks_json_value *element);

/* Whether the object at `at` starts with a key that events start with. */
bool rks_chrome_starts_event(const char *at);

#endif
