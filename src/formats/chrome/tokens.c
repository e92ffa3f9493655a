#include "formats/chrome/tokens.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { REPLACEMENT = 0xFFFD, UNICODE_ESCAPE_BYTES = 6, MOST_NUMBER_BYTES = 64 };

static const char escaped[] = "\"\\/bfnrt";
static const char unescaped[] = "\"\\/\b\f\n\r\t";

/* The code of "\uXXXX", or -1. */
static int32_t read_unicode_escape(const char *at, const char *end)
{
    if (end - at < UNICODE_ESCAPE_BYTES || at[0] != '\\' || at[1] != 'u') return -1;
    char digits[5] = {0};
    for (size_t i = 0; i < 4; i++)
        if (!isxdigit((unsigned char)(digits[i] = at[2 + i]))) return -1;
    return (int32_t)strtol(digits, NULL, 16);
}

/* Reads the escape at `*at` and advances. -1 if it is invalid. */
static int32_t read_escape(const char **at, const char *end)
{
    const char *simple = end - *at > 1 && (*at)[1] ? strchr(escaped, (*at)[1]) : NULL;
    if (simple) {
        *at += 2;
        return unescaped[simple - escaped];
    }
    int32_t code = read_unicode_escape(*at, end);
    if (code < 0) return -1;
    *at += UNICODE_ESCAPE_BYTES;
    if (code < 0xD800 || code > 0xDFFF) return code;
    int32_t low = read_unicode_escape(*at, end);
    if (code > 0xDBFF || low < 0xDC00 || low > 0xDFFF) return REPLACEMENT;
    *at += UNICODE_ESCAPE_BYTES;
    return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
}

/* Reads one character and advances. -1 if it is not UTF-8. */
static int32_t read_character(const char **at, const char *end)
{
    int32_t code;
    utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)*at, end - *at, &code);
    *at += size > 0 ? size : 1;
    return size > 0 ? code : -1;
}

static bool has_valid_escapes(rks_json_value string)
{
    const char *end = string.text + string.length;
    for (const char *at = string.text; (at = memchr(at, '\\', (size_t)(end - at)));)
        if (read_escape(&at, end) < 0) return false;
    return true;
}

bool rks_json_is_valid_string(rks_json_value string)
{
    const char *end = string.text + string.length;
    for (const char *at = string.text; at < end;)
        if (*at == '\\' ? read_escape(&at, end) < 0 : read_character(&at, end) < ' ') return false;
    return true;
}

size_t rks_json_decode(rks_json_value value, char *out)
{
    const char *end = value.text + value.length;
    bool has_escapes = value.form == RKS_JSON_ENCODED && has_valid_escapes(value);
    size_t length = 0;
    for (const char *at = value.text; at < end;) {
        int32_t code =
            *at == '\\' && has_escapes ? read_escape(&at, end) : read_character(&at, end);
        length +=
            (size_t)utf8proc_encode_char(code > 0 ? code : REPLACEMENT, (uint8_t *)out + length);
    }
    return length;
}

static inline unsigned digit_at(const char *at)
{
    return (unsigned)(unsigned char)*at - '0';
}

/* The number that eight digits spell, or a negative one if they are not all digits. */
static inline int64_t eight_digits_at(const char *at)
{
    const uint64_t each = 0x0101010101010101U;
    uint64_t digits;
    memcpy(&digits, at, sizeof digits);
    digits -= '0' * each;
    if ((digits | (digits + 0x76 * each)) & 0x80 * each) return -1;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return (int64_t)((digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU);
}

/* Reads digits, and returns their end. The number wraps around after 19 of them. */
static inline const char *read_digits(const char *at, const char *end, uint64_t *number)
{
    *number = 0;
    for (int64_t eight; end - at >= 8 && (eight = eight_digits_at(at)) >= 0; at += 8)
        *number = *number * 100000000 + (uint64_t)eight;
    for (; at < end && digit_at(at) < 10; at++)
        *number = *number * 10 + digit_at(at);
    return at;
}

bool rks_json_integer(rks_json_value value, uint64_t *bits)
{
    const char *end = value.text + value.length;
    bool negative = value.length && *value.text == '-';
    const char *first = value.text + negative;
    uint64_t number;
    if (first == end || read_digits(first, end, &number) != end) return false;
    if (end - first > 20 || (end - first == 20 && memcmp(first, "18446744073709551615", 20) > 0))
        return false;
    if (negative && number > (uint64_t)1 << 63) return false;
    *bits = negative ? 0 - number : number;
    return true;
}

/* Any number: each digit of the mantissa is given its place among the nanoseconds. */
static bool scale_any(const char *first, const char *end, uint64_t *nanoseconds)
{
    const char *mantissa_end = first;
    while (mantissa_end < end && (*mantissa_end | 0x20) != 'e')
        mantissa_end++;
    int64_t exponent = 0;
    if (mantissa_end < end) {
        const char *text = mantissa_end + 1 + (end - mantissa_end > 1 && mantissa_end[1] == '+');
        uint64_t bits;
        if (end - text > 5 ||
            !rks_json_integer((rks_json_value){text, (uint32_t)(end - text)}, &bits))
            return false;
        exponent = (int64_t)bits;
    }
    const char *point = memchr(first, '.', (size_t)(mantissa_end - first));
    if (first == mantissa_end || point == first) return false;
    int64_t places = (point ? point : mantissa_end) - first + exponent + 3;
    *nanoseconds = 0;
    for (const char *at = first; at < mantissa_end || (places > 0 && *nanoseconds); at++) {
        if (at == point) continue;
        unsigned digit = at < mantissa_end ? digit_at(at) : 0;
        if (digit > 9 || (places > 0 && *nanoseconds >> 59)) return false;
        if (places > 0) *nanoseconds = *nanoseconds * 10 + digit;
        if (places-- == 0) *nanoseconds += digit >= 5;
    }
    return true;
}

bool rks_json_nanoseconds(rks_json_value value, int64_t *nanoseconds)
{
    const char *end = value.text + value.length;
    bool negative = value.length && *value.text == '-';
    const char *first = value.text + negative;
    uint64_t number;
    const char *at = read_digits(first, end, &number);
    bool is_short = at > first && at - first <= 16;
    if (is_short && at == end) {
        number *= 1000;
    } else if (is_short && end - at == 4 && *at == '.' && digit_at(at + 1) < 10 &&
               digit_at(at + 2) < 10 && digit_at(at + 3) < 10) {
        number = ((number * 10 + digit_at(at + 1)) * 10 + digit_at(at + 2)) * 10 + digit_at(at + 3);
    } else if (value.length > MOST_NUMBER_BYTES || !scale_any(first, end, &number)) {
        return false;
    }
    if (number >> 62) return false;
    *nanoseconds = negative ? -(int64_t)number : (int64_t)number;
    return true;
}

bool rks_json_double(rks_json_value value, double *number)
{
    uint64_t bits;
    if (rks_json_integer(value, &bits)) {
        *number = *value.text == '-' ? (double)(int64_t)bits : (double)bits;
        return true;
    }
    char text[MOST_NUMBER_BYTES + 1] = {0};
    if (value.length > MOST_NUMBER_BYTES) return false;
    char *end;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return false;
    *number = strtod_l(memcpy(text, value.text, value.length), &end, plain);
    freelocale(plain);
    return end > text && !*end && isfinite(*number);
}
