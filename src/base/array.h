/* Growing arrays and small arithmetic. */
#ifndef RKS_BASE_ARRAY_H
#define RKS_BASE_ARRAY_H

#include <rankscope/core.h>

#define RKS_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RKS_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RKS_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Starts as {0}; the owner frees `items`. */
#define RKS_ARRAY(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Makes room for `extra` more items. False, with the array unchanged, if memory is short. */
#define rks_array_reserve(array, extra)                                                            \
    ((size_t)(extra) <= (array)->capacity - (array)->count ||                                      \
     rks_array_grow(&(array)->items, &(array)->capacity, (array)->count, extra,                    \
                    sizeof *(array)->items))

/* Appends a value, which may be a compound literal. False if memory is short. */
#define rks_array_push(array, ...)                                                                 \
    (rks_array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

RKS_NODISCARD bool rks_array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                                  size_t item_size);

static inline uint64_t rks_align(uint64_t value, uint64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

#endif
