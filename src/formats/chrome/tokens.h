/* The tokens of JSON, as the hot loop of the scanner reads them.
 *
 * Text is scanned sixteen bytes at a time and never checked against its end. Instead the caller
 * puts RKS_JSON_PADDING zero bytes after it, and every function stops at a zero. */
#ifndef RKS_FORMATS_CHROME_TOKENS_H
#define RKS_FORMATS_CHROME_TOKENS_H

#include <rankscope/core.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { RKS_JSON_PADDING = 32 };

typedef enum rks_json_form {
    RKS_JSON_BARE,     /* a number, true, false, null, or a word that is not JSON */
    RKS_JSON_PLAIN,    /* a string of printable ASCII without escapes */
    RKS_JSON_ENCODED,  /* any other string: see rks_json_decode() */
    RKS_JSON_COMPOUND, /* an array or object, with its brackets */
} rks_json_form;

/* A value where it lies in the text. A string lacks its quotes. */
typedef struct rks_json_value {
    const char *text;
    uint32_t length;
    rks_json_form form;
} rks_json_value;

typedef signed char rks_json_block __attribute__((vector_size(16)));

static inline rks_json_block rks_json_load(const char *at)
{
    rks_json_block block;
    memcpy(&block, at, sizeof block);
    return block;
}

/* The position of the first byte for which a comparison held, or 16. */
static inline unsigned rks_json_first(rks_json_block hits)
{
#ifdef __SSE2__
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)hits) | 1U << 16);
#else
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    if (halves[0]) return (unsigned)__builtin_ctzll(halves[0]) / 8;
    return halves[1] ? 8 + (unsigned)__builtin_ctzll(halves[1]) / 8 : 16;
#endif
}

static inline bool rks_json_is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static inline const char *rks_json_skip_space(const char *at)
{
    if (*at > ' ') return at;
    if (*at == ' ' && at[1] > ' ') return at + 1;
    for (unsigned run = 16; run == 16; at += run) {
        rks_json_block block = rks_json_load(at);
        run =
            rks_json_first(~((block == ' ') | (block == '\n') | (block == '\r') | (block == '\t')));
    }
    return at;
}

/* The first quote, backslash, control byte or byte beyond ASCII. */
static inline const char *rks_json_skip_plain(const char *at)
{
    for (unsigned run = 16; run == 16; at += run) {
        rks_json_block block = rks_json_load(at);
        run = rks_json_first((block == '"') | (block == '\\') | (block < ' '));
    }
    return at;
}

/* The end of a bare value. */
static inline const char *rks_json_skip_bare(const char *at)
{
    for (unsigned run = 16; run == 16; at += run) {
        rks_json_block block = rks_json_load(at);
        rks_json_block bracket = block | 0x20;
        run = rks_json_first((block == ',') | (bracket == '}') | (bracket == '{') | (block <= '"'));
    }
    return at;
}

static inline bool rks_json_is(rks_json_value value, const char *text)
{
    return value.length == strlen(text) && memcmp(value.text, text, value.length) == 0;
}

/* Whether an encoded string is valid JSON. */
bool rks_json_is_valid_string(rks_json_value string);

/* Writes a value as UTF-8 without a NUL, and returns its length: at most three times the value's.
 * Bytes that are not UTF-8 become U+FFFD. If any escape is invalid, as in a Windows path, all
 * backslashes stand for themselves. */
size_t rks_json_decode(rks_json_value value, char *out);

/* The numbers below may be quoted. Each returns false if the value is none, or out of range. */

/* A whole number from -2^63 to 2^64 - 1, as its 64 bits. */
bool rks_json_integer(rks_json_value value, uint64_t *bits);
/* Microseconds as nanoseconds, exactly, with further digits rounded. The magnitude is below 2^62.
 */
bool rks_json_nanoseconds(rks_json_value value, int64_t *nanoseconds);
bool rks_json_double(rks_json_value value, double *number);

#endif
