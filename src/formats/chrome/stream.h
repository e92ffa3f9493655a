/* The events of one file, in the file's order, whatever holds them: an object with "traceEvents",
 * an array, or lines. Memory does not grow with the file. */
#ifndef RKS_FORMATS_CHROME_STREAM_H
#define RKS_FORMATS_CHROME_STREAM_H

#include "base/context.h"
#include "formats/chrome/event.h"

enum { RKS_CHROME_MOST_EVENT_BYTES = 16 << 20 };

typedef struct rks_chrome_visitor {
    /* The event's text is valid during the call. */
    rks_status (*event)(void *user, const rks_chrome_event *event, rks_error *err);
    /* Gets the members of the outer object that `wanted` names. */
    rks_status (*member)(void *user, const char *key, rks_json_value value, rks_error *err);
    const char *const *wanted; /* ends with NULL */
} rks_chrome_visitor;

typedef struct rks_chrome_outcome {
    uint64_t events;    /* elements of the list that were read, empty ones too */
    uint64_t repaired;  /* of those */
    uint64_t skipped;   /* stretches of text that held no event */
    const char *damage; /* why the file ended early, or NULL */
} rks_chrome_outcome;

/* Fails with RKS_ERR_FORMAT, naming what it is instead, if the file is no list of trace events. */
rks_status rks_chrome_scan(rks_context *ctx, const char *path, const rks_chrome_visitor *visitor,
                           void *user, rks_chrome_outcome *outcome, rks_error *err);

typedef enum rks_json_content {
    RKS_CONTENT_NOT_JSON,
    RKS_CONTENT_OTHER_JSON,
    RKS_CONTENT_EVENTS,
} rks_json_content;

/* Judges a file by its first megabyte. */
rks_status rks_chrome_sniff(const char *path, rks_json_content *content, rks_error *err);

#endif
