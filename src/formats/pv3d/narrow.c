#include "formats/pv3d/narrow.h"

#include "formats/pv3d/format.h"

#define INLINED static inline __attribute__((always_inline))

/* The callers make the widths, and whether there are picks, constants: one tight loop for each. */
INLINED void move(uint8_t *restrict to, unsigned to_width, rks_narrow from, unsigned from_width,
                  const uint16_t *picks, size_t count)
{
    const uint8_t *restrict items = from.items;
    if (from.map) {
        for (size_t i = 0; i < count; i++) {
            uint64_t item = rks_narrow_item(items, from_width, picks ? picks[i] : i);
            rks_narrow_set(to, to_width, i, from.map[item + from.add]);
        }
    } else if (from.shift == 0) {
        for (size_t i = 0; i < count; i++) {
            uint64_t item = rks_narrow_item(items, from_width, picks ? picks[i] : i);
            rks_narrow_set(to, to_width, i, item + from.add);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            uint64_t sum = rks_narrow_item(items, from_width, picks ? picks[i] : i) + from.add;
            /* AVX2 has no signed 64-bit shift, and the sign matters only in the top bytes. */
            rks_narrow_set(to, to_width, i,
                           to_width == 8 ? (uint64_t)((int64_t)sum >> from.shift)
                                         : sum >> from.shift);
        }
    }
}

INLINED void move_from(uint8_t *to, unsigned width, rks_narrow from, const uint16_t *picks,
                       size_t count)
{
    switch (from.width) {
    case 1: move(to, width, from, 1, picks, count); break;
    case 2: move(to, width, from, 2, picks, count); break;
    case 4: move(to, width, from, 4, picks, count); break;
    case 8: move(to, width, from, 8, picks, count); break;
    default: move(to, width, from, 0, NULL, count); break;
    }
}

INLINED void move_any(uint8_t *to, unsigned width, rks_narrow from, const uint16_t *picks,
                      size_t count)
{
    switch (width) {
    case 1: move_from(to, 1, from, picks, count); break;
    case 2: move_from(to, 2, from, picks, count); break;
    case 4: move_from(to, 4, from, picks, count); break;
    case 8: move_from(to, 8, from, picks, count); break;
    default: break;
    }
}

RKS_CLONED static void copy(uint8_t *to, unsigned width, const rks_narrow *from, size_t first,
                            size_t count)
{
    rks_narrow rest = *from;
    if (rest.width) rest.items += first * rest.width;
    if (width && rest.width == width && !rest.add && !rest.shift && !rest.map)
        memcpy(to, rest.items, count * width);
    else
        move_any(to, width, rest, NULL, count);
}

void rks_narrow_copy(void *to, unsigned width, const rks_narrow *from, size_t first, size_t count)
{
    copy(to, width, from, first, count);
}

void rks_narrow_pick(void *to, unsigned width, const rks_narrow *from, const uint16_t *picks,
                     size_t count)
{
    if (count == 0) return;
    if ((size_t)(picks[count - 1] - picks[0]) == count - 1)
        copy(to, width, from, picks[0], count);
    else
        move_any(to, width, *from, picks, count);
}

/* Strides of a cache line can all be fetched at once, which the probes of a bisection cannot. */
INLINED size_t search(const uint8_t *items, unsigned width, size_t first, size_t end, uint64_t item)
{
    enum { STRIDE = 16 };
    while (end - first > STRIDE && rks_narrow_item(items, width, first + STRIDE) < item)
        first += STRIDE;
    size_t below = 0;
    for (size_t i = first; i < RKS_MIN(first + STRIDE, end); i++)
        below += rks_narrow_item(items, width, i) < item;
    return first + below;
}

size_t rks_narrow_search(const rks_narrow *column, size_t first, size_t end, uint64_t value)
{
    if (value << column->shift <= column->add) return first;
    uint64_t item = (value << column->shift) - column->add;
    switch (column->width) {
    case 1: return search(column->items, 1, first, end, item);
    case 2: return search(column->items, 2, first, end, item);
    case 4: return search(column->items, 4, first, end, item);
    case 8: return search(column->items, 8, first, end, item);
    default: return end;
    }
}

/* 0 if all values are equal. */
RKS_CLONED static uint8_t width_of(const uint64_t *values, size_t count, uint64_t base)
{
    uint64_t any = 0;
    uint64_t all = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        any |= values[i] - base;
        all &= values[i] - base;
    }
    return any == all ? 0 : rks_pv3d_fit(any);
}

rks_narrow rks_narrow_pack(uint8_t *to, const uint64_t *values, size_t count, uint64_t base)
{
    uint8_t width = width_of(values, count, base);
    rks_narrow wide = {.items = (const uint8_t *)values, .width = 8, .add = 0 - base};
    copy(to, width, &wide, 0, count);
    return (rks_narrow){.items = to, .width = width, .add = width ? base : values[0]};
}
