#include "base/digits.h"

#include "base/cursor.h"
#include <math.h>
#include <stdio.h>

__extension__ typedef unsigned __int128 wide;

static const uint64_t powers[] = {1,      10,      100,      1000,      10000,
                                  100000, 1000000, 10000000, 100000000, 1000000000};

char *rks_write_long(char *at, uint64_t value)
{
    uint64_t high = value / 100000000;
    if (high >= 100000000) {
        unsigned top = (unsigned)(high / 100000000);
        at = rks_write_digits(at, top, 1U + (top > 9) + (top > 99) + (top > 999));
        at = rks_write_digits(at, high % 100000000, 8);
    } else {
        unsigned zeros = (unsigned)__builtin_ctzll(rks_eight_digits(high)) / 8;
        at = rks_write_digits(at, high, 8 - zeros);
    }
    return rks_write_digits(at, value % 100000000, 8);
}

static char *write_fraction(char *at, uint64_t fraction, unsigned decimals)
{
    *at++ = '.';
    if (decimals > 16) at = rks_write_digits(at, fraction / 10000000000000000U, decimals - 16);
    if (decimals > 8)
        at = rks_write_digits(at, fraction / 100000000 % 100000000,
                              decimals > 16 ? 8 : decimals - 8);
    return decimals > 8 ? rks_write_digits(at, fraction % 100000000, 8)
                        : rks_write_digits(at, fraction, decimals);
}

/* `fraction` / 2^shift times `scale`, rounded to the nearest, with a tie going to the even. */
static uint64_t scale_fraction(uint64_t fraction, unsigned shift, uint64_t scale)
{
    if (shift > 120) return 0;
    wide exact = (wide)fraction * scale;
    wide odd = exact >> shift & 1;
    return (uint64_t)((exact + ((wide)1 << (shift - 1)) - 1 + odd) >> shift);
}

char *rks_write_fixed(char *at, double value, unsigned decimals)
{
    uint64_t bits = rks_bits_of_double(value);
    unsigned exponent = bits >> 52 & 0x7FF;
    if (exponent >= 1075) return at + snprintf(at, RKS_FIXED_ROOM, "%.*f", (int)decimals, value);

    unsigned shift = 1075 - exponent;
    uint64_t mantissa = (bits & 0xFFFFFFFFFFFFFU) | (uint64_t)1 << 52;
    uint64_t whole = shift < 53 ? mantissa >> shift : 0;
    if (whole) mantissa -= whole << shift;
    uint64_t fraction = scale_fraction(mantissa, shift, powers[decimals]);
    if (fraction == powers[decimals]) {
        whole++;
        fraction = 0;
    }
    *at = '-';
    return write_fraction(rks_write_u64(at + (bits >> 63), whole), fraction, decimals);
}

char *rks_write_scaled(char *at, int64_t units, unsigned decimals)
{
    uint64_t size = units < 0 ? 0 - (uint64_t)units : (uint64_t)units;
    uint64_t scale = decimals > 9 ? powers[9] * powers[decimals - 9] : powers[decimals];
    *at = '-';
    return write_fraction(rks_write_u64(at + (units < 0), size / scale), size % scale, decimals);
}

char *rks_write_number(char *at, double value)
{
    double size = fabs(value);
    if (size < 9e15 && value == (double)(int64_t)value) return rks_write_i64(at, (int64_t)value);
    if (size < 1e-6 || size >= 9e15) return at + snprintf(at, RKS_INTEGER_ROOM, "%.17g", value);

    /* Digits are made until the error is under half the gap to the next double. */
    uint64_t bits = rks_bits_of_double(size);
    unsigned shift = 1075 - (unsigned)(bits >> 52);
    const wide one = (wide)1 << shift;
    wide rest = ((bits & 0xFFFFFFFFFFFFFU) | (uint64_t)1 << 52) & (one - 1);
    *at = '-';
    at = rks_write_u64(at + (value < 0), (uint64_t)size);
    *at++ = '.';
    for (wide slack = 5;; slack *= 10) {
        rest *= 10;
        *at++ = (char)('0' + (unsigned)(rest >> shift));
        rest &= one - 1;
        if (rest < slack || one - rest < slack) break;
    }
    /* A 9 is never rounded up: the digit before it would have been. */
    if (rest > one - rest) at[-1]++;
    return at;
}
