/* Short lists of 64-bit words, stored without their leading zero bytes.
 * A record is: its size, its word count, a length nibble per word, then the words. */
#ifndef RKS_BASE_PACKED_H
#define RKS_BASE_PACKED_H

#include <rankscope/core.h>
#include <string.h>

enum {
    RKS_PACKED_WORDS = 28,  /* in one record, at most */
    RKS_PACKED_BYTES = 256, /* the room that packing needs */
    RKS_PACKED_SLACK = 8,   /* readable bytes that unpacking needs after a record */
};

/* The bytes that a word needs, or one more. A double's exponent tells, where the baseline x86
 * instruction for counting bits takes several cycles on AMD. */
static inline unsigned rks_word_length(uint64_t word)
{
    double high = (double)(int64_t)(word >> 7 | 1);
    uint64_t bits;
    memcpy(&bits, &high, sizeof bits);
    unsigned length = (unsigned)((bits >> 52) - (1023 - 15)) / 8;
    return length < 8 ? length : 8;
}

static inline unsigned rks_pack_word(uint8_t **at, uint64_t word)
{
    unsigned length = rks_word_length(word);
    memcpy(*at, &word, sizeof word);
    *at += length;
    return length;
}

/* The same, for a function that is RKS_CLONED, and so has a quick way to count bits. */
static inline unsigned rks_pack_word_cloned(uint8_t **at, uint64_t word)
{
    unsigned length = (71 - (unsigned)__builtin_clzll(word | 1)) / 8;
    memcpy(*at, &word, sizeof word);
    *at += length;
    return length;
}

/* `length` is 1 to 8. */
static inline uint64_t rks_unpack_word(const uint8_t **at, unsigned length)
{
    static const uint64_t masks[16] = {0,          0xFF,         0xFFFF,         0xFFFFFF,
                                       0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
                                       UINT64_MAX};
    uint64_t word;
    memcpy(&word, *at, sizeof word);
    *at += length;
    return word & masks[length];
}

/* Packs `head` and then `count` more words. Returns the record's size. */
static inline size_t rks_pack(uint8_t *record, uint64_t head, const uint64_t *words, size_t count)
{
    uint8_t *lengths = record + 2;
    uint8_t *at = lengths + count / 2 + 1;
    unsigned low = rks_pack_word_cloned(&at, head);
    for (size_t i = 0; i + 1 < count; i += 2) {
        *lengths++ = (uint8_t)(low | rks_pack_word_cloned(&at, words[i]) << 4);
        low = rks_pack_word_cloned(&at, words[i + 1]);
    }
    if (count % 2) low |= rks_pack_word_cloned(&at, words[count - 1]) << 4;
    *lengths = (uint8_t)low;
    record[0] = (uint8_t)(at - record);
    record[1] = (uint8_t)count;
    return record[0];
}

static inline size_t rks_packed_size(const uint8_t *record)
{
    return record[0];
}

/* Words after the head. */
static inline size_t rks_packed_count(const uint8_t *record)
{
    return record[1];
}

/* Returns the head, and unpacks the first `count` words after it. */
static inline uint64_t rks_unpack(const uint8_t *record, uint64_t *words, size_t count)
{
    const uint8_t *lengths = record + 2;
    const uint8_t *at = lengths + rks_packed_count(record) / 2 + 1;
    unsigned pair = *lengths++;
    uint64_t head = rks_unpack_word(&at, pair & 15);
    for (size_t i = 0; i + 1 < count; i += 2) {
        words[i] = rks_unpack_word(&at, pair >> 4);
        pair = *lengths++;
        words[i + 1] = rks_unpack_word(&at, pair & 15);
    }
    if (count % 2) words[count - 1] = rks_unpack_word(&at, pair >> 4);
    return head;
}

/* Differences of either sign, as small words. */
static inline uint64_t rks_fold_difference(uint64_t value, uint64_t base)
{
    uint64_t difference = value - base;
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t rks_unfold_difference(uint64_t folded, uint64_t base)
{
    return base + (folded >> 1 ^ (0 - (folded & 1)));
}

#endif
