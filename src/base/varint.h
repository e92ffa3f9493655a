/* Unsigned LEB128. Lengths vary at random in a trace, so they take few branches. */
#ifndef RKS_BASE_VARINT_H
#define RKS_BASE_VARINT_H

#include "base/cursor.h"

enum { RKS_VARINT_MAX = 10 };

/* Needs RKS_VARINT_MAX bytes of room. Returns the end. */
static inline uint8_t *rks_varint_put(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value < 1U << 14, 1)) {
        uint32_t is_long = value >= 0x80;
        uint16_t spread = (uint16_t)(value + (value & 0x3F80) + (is_long << 7));
        memcpy(at, &spread, sizeof spread);
        return at + 1 + is_long;
    }
    if (value < 1U << 28) {
        uint32_t is_long = value >= 1U << 21;
        uint32_t spread = (uint32_t)((value & 0x3FFF) | (value & 0xFFFC000) << 2);
        spread += (spread & 0x3F803F80) + 0x8080 + (is_long << 23);
        memcpy(at, &spread, sizeof spread);
        return at + 3 + is_long;
    }
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

/* For columns that are nearly always below 128. */
static inline uint8_t *rks_varint_put_small(uint8_t *at, uint64_t value)
{
    if (__builtin_expect(value >= 0x80, 0)) return rks_varint_put(at, value);
    *at = (uint8_t)value;
    return at + 1;
}

/* Reads at most RKS_VARINT_MAX bytes, which must be readable whatever they hold. */
static inline uint64_t rks_varint_take(const uint8_t **at)
{
    uint32_t word;
    memcpy(&word, *at, sizeof word);
    uint32_t stops = ~word & 0x80808080U;
    if (__builtin_expect(stops != 0, 1)) {
        *at += (unsigned)__builtin_ctz(stops) / 8 + 1;
        word &= stops ^ (stops - 1);
        word = (word & 0x7F007F) | (word & 0x7F007F00) >> 1;
        return (word & 0x3FFF) | (word & 0x3FFF0000) >> 2;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

static inline uint64_t rks_varint_take_small(const uint8_t **at)
{
    return __builtin_expect(**at < 0x80, 1) ? *(*at)++ : rks_varint_take(at);
}

/* For bytes that may end anywhere. */
static inline uint64_t rks_cursor_varint(rks_cursor *in)
{
    uint8_t padded[RKS_VARINT_MAX] = {0};
    memcpy(padded, in->at,
           rks_cursor_left(in) < sizeof padded ? rks_cursor_left(in) : sizeof padded);
    const uint8_t *end = padded;
    uint64_t value = rks_varint_take(&end);
    return rks_cursor_take(in, (size_t)(end - padded)) ? value : 0;
}

#endif
