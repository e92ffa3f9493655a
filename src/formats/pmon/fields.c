#include "formats/pmon/fields.h"

#include <string.h>

#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

/* With three decimals, more would not fit in 64 bits. */
enum { MOST_DIGITS = 15 };

static inline uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline bool is_digit(char letter)
{
    return (unsigned char)(letter - '0') < 10;
}

static inline bool is_space(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Reads up to eight digits at once, since a loop over them would mispredict on most numbers. */
static inline unsigned read_digits(const char *at, uint64_t *value)
{
    uint64_t word = load_word(at) ^ EACH_BYTE('0');
    uint64_t others = ((word + EACH_BYTE(0x80 - 10)) | word) & EACH_BYTE(0x80);
    unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    if (count == 0) return 0;
    word <<= 64 - 8 * count;
    word = (word * (10 * 0x100 + 1)) >> 8 & 0x00FF00FF00FF00FFU;
    word = (word * (100 * 0x10000 + 1)) >> 16 & 0x0000FFFF0000FFFFU;
    *value = (word * (10000 * 0x100000000U + 1)) >> 32;
    return count;
}

/* Reads the spaces and the decimal number at `at`. Returns its end, or NULL if there is none. */
static inline const char *read_number(const char *at, double *number)
{
    if (!is_space(*at)) return NULL;
    uint64_t others = load_word(at) ^ EACH_BYTE(' ');
    at += others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    bool negative = false;
    if (!is_digit(*at)) {
        while (is_space(*at))
            at++;
        negative = *at == '-';
        at += negative;
    }
    uint64_t whole = 0;
    unsigned digits = read_digits(at, &whole);
    if (digits == 0) return NULL;
    for (at += digits; is_digit(*at); at++) {
        if (++digits > MOST_DIGITS) return NULL;
        whole = whole * 10 + (uint64_t)(*at - '0');
    }
    double value = (double)(int64_t)whole;
    if (memcmp(at, ".000 ", 5) == 0) {
        at += 4;
    } else if (*at == '.') {
        static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
        uint64_t fraction = 0;
        digits = read_digits(at + 1, &fraction);
        value = (value * scales[digits] + (double)(int64_t)fraction) / scales[digits];
        for (at += 1 + digits; is_digit(*at);)
            at++;
    }
    *number = negative ? -value : value;
    return at;
}

/* Reads what follows the label, which must be exactly a record's `count` values. */
static bool read_values(const rks_pmon_line *line, const char *at, size_t count,
                        rks_pmon_fields *fields)
{
    fields->label_length = (size_t)(at - line->text);
    fields->type = RKS_PMON_IO;
    if (count != RKS_PMON_IO_FIELDS) {
        while (is_space(*at))
            at++;
        if (*at != '0' && *at != '1') return false;
        fields->type = *at++ == '0' ? RKS_PMON_START : RKS_PMON_STOP;
    }
    for (size_t i = 0; at && i < count; i++)
        at = read_number(at, &fields->values[i]);
    return at == line->text + line->length;
}

/* The end of what stands before the last `count` words. */
static const char *before_words(const rks_pmon_line *line, size_t count)
{
    const char *at = line->text + line->length;
    while (count--) {
        while (at > line->text && !is_space(at[-1]))
            at--;
        while (at > line->text && is_space(at[-1]))
            at--;
    }
    return at;
}

/* "/dso/NAME IDX vmem". A line of today's form that lost its end is not taken for it. */
static bool read_old_library(const rks_pmon_line *line, rks_pmon_fields *fields)
{
    if (memcmp(line->text, "/dso/", 5) != 0 || !read_values(line, before_words(line, 2), 1, fields))
        return false;
    double vmem = fields->values[0];
    if (read_number(before_words(line, 3), &fields->values[0]) == line->text + fields->label_length)
        return false;
    memset(fields->values, 0, sizeof fields->values);
    fields->values[RKS_PMON_VMEM] = vmem;
    return true;
}

bool rks_pmon_split(const rks_pmon_line *line, rks_pmon_fields *fields)
{
    if (line->text[0] != '/') return false;
    bool is_io = memcmp(line->text, "/io/", 4) == 0;
    size_t count = is_io ? RKS_PMON_IO_FIELDS : RKS_PMON_FIELDS;
    /* Few names hold a space, so the first space is tried before counting from the right. */
    return read_values(line, strchrnul(line->text, ' '), count, fields) ||
           read_values(line, before_words(line, is_io ? count : count + 1), count, fields) ||
           read_old_library(line, fields);
}
