/* Writes callgrind's profile format, which callgrind_annotate and KCachegrind read.
 * Write errors stay in the stream, for its owner to check. */
#ifndef RKS_EXPORT_CALLGRIND_FORMAT_H
#define RKS_EXPORT_CALLGRIND_FORMAT_H

#include <stdint.h>
#include <stdio.h>

enum { RKS_CALLGRIND_MOST_EVENTS = 16 };

typedef struct rks_callgrind {
    FILE *stream;
    size_t event_count;
    uint64_t last_alias;
} rks_callgrind;

/* Texts may be any bytes. Readers tell functions apart by file and name. */
typedef struct rks_callgrind_function {
    const char *file;
    const char *object;
    const char *name;
    uint32_t line;
} rks_callgrind_function;

/* Writes the header. `events` names the costs, each in one word. `command` is NULL, or says what
 * was profiled. */
rks_callgrind rks_callgrind_begin(FILE *stream, const char *command, const char *const *events,
                                  size_t event_count);

/* Starts a function's block with its own costs. Several blocks of one function add up. */
void rks_callgrind_self(rks_callgrind *out, const rks_callgrind_function *function,
                        const uint64_t *costs);

/* Adds calls, with their inclusive costs, to the block of `caller`, which is the current one. */
void rks_callgrind_call(rks_callgrind *out, const rks_callgrind_function *caller,
                        const rks_callgrind_function *callee, uint64_t calls,
                        const uint64_t *costs);

#endif
