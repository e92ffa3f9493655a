/* Checked reading of untrusted bytes. A read past the end gives zeros and sets `overrun`, so a
 * parser can check once per record. */
#ifndef RKS_BASE_CURSOR_H
#define RKS_BASE_CURSOR_H

#include <rankscope/core.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "rankscope needs a little-endian host");

typedef struct rks_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool big_endian;
    bool overrun;
} rks_cursor;

static inline rks_cursor rks_cursor_over(const void *bytes, size_t size)
{
    return (rks_cursor){.at = bytes, .end = (const uint8_t *)bytes + size};
}

static inline size_t rks_cursor_left(const rks_cursor *in)
{
    return (size_t)(in->end - in->at);
}

/* The next `size` bytes, or NULL if there are fewer. */
static inline const uint8_t *rks_cursor_take(rks_cursor *in, uint64_t size)
{
    const uint8_t *bytes = in->at;
    if (size > rks_cursor_left(in)) {
        in->at = in->end;
        in->overrun = true;
        return NULL;
    }
    in->at += size;
    return bytes;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t rks_cursor_uint(rks_cursor *in, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = rks_cursor_take(in, size);
    if (bytes) memcpy(&value, bytes, size);
    return in->big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline double rks_double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t rks_bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
