/* Reads Python pickles of protocols 0 to 5 as data only. */
#ifndef RKS_FORMATS_PMON_PICKLE_H
#define RKS_FORMATS_PMON_PICKLE_H

#include "base/arena.h"

typedef enum rks_pickle_type {
    RKS_PICKLE_NONE,
    RKS_PICKLE_NUMBER,
    RKS_PICKLE_TEXT, /* also bytes */
    RKS_PICKLE_TUPLE,
    RKS_PICKLE_LIST,
    RKS_PICKLE_SET,
    RKS_PICKLE_DICT, /* keys and values take turns */
} rks_pickle_type;

/* Values can be shared and can hold themselves, so walk them to a fixed depth only. */
typedef struct rks_pickle {
    rks_pickle_type type;
    double number;
    const char *text;
    struct rks_pickle **items;
    size_t count;
    size_t capacity;
    size_t hash_cost; /* how many values Python visits to hash it */
} rks_pickle;

/* The value lives in `arena`. RKS_ERR_FORMAT if the pickle is broken, and RKS_ERR_USAGE if it holds
 * more than data. */
rks_status rks_pickle_read(const void *bytes, size_t size, rks_arena *arena, const rks_pickle **out,
                           rks_error *err);

/* Each accepts NULL or a value of another type, and then gives NULL or NaN. */
const rks_pickle *rks_pickle_get(const rks_pickle *dict, const char *key);
const rks_pickle *rks_pickle_at(const rks_pickle *sequence, size_t index);
const char *rks_pickle_text(const rks_pickle *value);
double rks_pickle_number(const rks_pickle *value);

/* Succeeds if a Python pickle holds only data: it names no function or class, and loading it takes
 * time and memory in proportion to its size. Otherwise `err` says why not. Exported for
 * the Python package only. */
RKS_API RKS_NODISCARD rks_status rks_pmon_check_pickle(const void *pickle, size_t size,
                                                       rks_error *err);

#endif
