/* Looking up the functions that our wrappers hide. None of this is safe in a signal handler. */
#ifndef RKS_RECORD_TRACER_SYMBOLS_H
#define RKS_RECORD_TRACER_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef struct rks_library {
    uint64_t start;
    uint64_t end;
    size_t order;     /* of loading */
    const char *file; /* empty for the program itself */
} rks_library;

bool rks_library_at(const void *address, rks_library *library);

/* These return NULL if there is no such symbol. The first looks where the loader looks first, the
 * second in a library and those that it needs, and the third anywhere. */
void *rks_global_symbol(const char *name);
void *rks_symbol_for(const rks_library *library, const char *name);
void *rks_hidden_symbol(const char *name);

#pragma GCC visibility pop

#endif
