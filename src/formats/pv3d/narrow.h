/* Columns of integers that are 1, 2, 4 or 8 bytes wide, at any alignment. */
#ifndef RKS_FORMATS_PV3D_NARROW_H
#define RKS_FORMATS_PV3D_NARROW_H

#include "base/clones.h"
#include <rankscope/core.h>
#include <string.h>

/* Value i is (item i + add) >> shift, keeping the sign; or map[item i + add] if there is a map.
 * With a width of 0 every item is 0. */
typedef struct rks_narrow {
    const uint8_t *items;
    const uint32_t *map;
    uint64_t add;
    uint8_t width;
    uint8_t shift;
} rks_narrow;

static inline uint64_t rks_narrow_item(const uint8_t *items, unsigned width, size_t index)
{
    uint16_t half = 0;
    uint32_t word = 0;
    uint64_t whole = 0;
    switch (width) {
    case 1: return items[index];
    case 2: memcpy(&half, items + 2 * index, 2); return half;
    case 4: memcpy(&word, items + 4 * index, 4); return word;
    case 8: memcpy(&whole, items + 8 * index, 8); return whole;
    default: return 0;
    }
}

/* Keeps the value's low bytes. */
static inline void rks_narrow_set(uint8_t *items, unsigned width, size_t index, uint64_t value)
{
    switch (width) {
    case 1: items[index] = (uint8_t)value; break;
    case 2: memcpy(items + 2 * index, &(uint16_t){(uint16_t)value}, 2); break;
    case 4: memcpy(items + 4 * index, &(uint32_t){(uint32_t)value}, 4); break;
    case 8: memcpy(items + 8 * index, &value, 8); break;
    default: break;
    }
}

static inline uint64_t rks_narrow_at(const rks_narrow *column, size_t index)
{
    uint64_t value = rks_narrow_item(column->items, column->width, index) + column->add;
    return column->map ? column->map[value] : (uint64_t)((int64_t)value >> column->shift);
}

/* Writes values `first` to `first + count - 1`, each `width` bytes wide. */
void rks_narrow_copy(void *to, unsigned width, const rks_narrow *from, size_t first, size_t count);
/* The same for the values whose indices are listed. */
void rks_narrow_pick(void *to, unsigned width, const rks_narrow *from, const uint16_t *picks,
                     size_t count);

/* In an ascending column whose sums do not wrap, the first index in [first, end) whose value is at
 * least `value`. */
size_t rks_narrow_search(const rks_narrow *column, size_t first, size_t end, uint64_t value);

/* Writes values as narrow as they allow, less `base`, and returns them as a column. */
rks_narrow rks_narrow_pack(uint8_t *to, const uint64_t *values, size_t count, uint64_t base);

#endif
