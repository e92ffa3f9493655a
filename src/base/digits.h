/* Numbers as text, much faster than printf() and with the same digits. Each function writes at
 * `at`, adds no NUL, and returns the new end. It may scribble on the rest of its room. */
#ifndef RKS_BASE_DIGITS_H
#define RKS_BASE_DIGITS_H

#include <rankscope/core.h>
#include <string.h>

enum {
    RKS_INTEGER_ROOM = 32, /* also for rks_write_number() */
    RKS_FIXED_ROOM = 336,  /* the largest double has 309 digits */
};

/* The eight decimal digits of a value below 10^8, one per byte, the first in the lowest. */
static inline uint64_t rks_eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | (value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x7F0000007FU;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0xF000F000F000FU;
    return tens | (twos - tens * 10) << 8;
}

/* Exactly `count` digits, from 1 to 8, with leading zeros. */
static inline char *rks_write_digits(char *at, uint64_t value, unsigned count)
{
    uint64_t text = (rks_eight_digits(value) | 0x3030303030303030U) >> (64 - 8 * count);
    memcpy(at, &text, sizeof text);
    return at + count;
}

char *rks_write_long(char *at, uint64_t value);

static inline char *rks_write_u64(char *at, uint64_t value)
{
    if (value < 10) {
        *at = (char)('0' + value);
        return at + 1;
    }
    if (value >= 100000000) return rks_write_long(at, value);
    uint64_t digits = rks_eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits) / 8;
    digits = (digits | 0x3030303030303030U) >> (8 * zeros);
    memcpy(at, &digits, sizeof digits);
    return at + 8 - zeros;
}

static inline char *rks_write_i64(char *at, int64_t value)
{
    *at = '-';
    return rks_write_u64(at + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Like "%.*f", with 1 to 9 decimals. */
char *rks_write_fixed(char *at, double value, unsigned decimals);

/* `units` / 10^decimals exactly, with 1 to 18 decimals: nanoseconds as seconds, for one.
 * It needs twice RKS_INTEGER_ROOM. */
char *rks_write_scaled(char *at, int64_t units, unsigned decimals);

/* Text that reads back as the same double, for JSON and CSV. The value must be finite. */
char *rks_write_number(char *at, double value);

static inline char *rks_write_bytes(char *at, const void *bytes, size_t size)
{
    memcpy(at, bytes, size);
    return at + size;
}

#define rks_write_literal(at, text) rks_write_bytes(at, "" text, sizeof(text) - 1)

#endif
