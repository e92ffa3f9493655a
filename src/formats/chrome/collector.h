/* One thread's state while it scans a file, and how it turns the file's texts into numbers. */
#ifndef RKS_FORMATS_CHROME_COLLECTOR_H
#define RKS_FORMATS_CHROME_COLLECTOR_H

#include "formats/chrome/records.h"

typedef struct rks_chrome_known_name {
    uint32_t name;
    uint8_t mark; /* rks_chrome_mark */
    uint8_t op;
    bool launches_kernel;
} rks_chrome_known_name;

typedef struct rks_chrome_collector {
    rks_chrome_sink sink;
    rks_chrome_file *file;
    rks_map known_of_hash;
    RKS_ARRAY(rks_chrome_known_name) known;
    size_t texts;
    rks_map row_of_key;
    rks_map file_of_hash; /* DFTracer's */
} rks_chrome_collector;

/* `*known` is valid until the next look-up. */
rks_status rks_chrome_find_name(rks_chrome_collector *c, rks_chrome_class class,
                                rks_json_value text, const rks_chrome_known_name **known,
                                rks_error *err);
/* The same for the value of an attribute. RKS_NONE if it is empty, or the file has too many. */
rks_status rks_chrome_find_text(rks_chrome_collector *c, rks_json_value text, uint32_t *name,
                                rks_error *err);
/* Counters and asynchronous spans belong to a process, the other tracks to a thread. */
rks_status rks_chrome_find_row(rks_chrome_collector *c, const rks_chrome_event *event,
                               rks_chrome_track track, uint32_t *row, rks_error *err);
rks_status rks_chrome_take_metadata(rks_chrome_collector *c, const rks_chrome_event *event,
                                    rks_error *err);
uint64_t rks_chrome_hash(rks_json_value text, uint64_t seed);
void rks_chrome_collector_release(rks_chrome_collector *c);

#endif
