#include "formats/pv3d/write/ranking.h"

#include "base/array.h"
#include "formats/pv3d/narrow.h"
#include <stdlib.h>

/* Up to this many keys, comparing all pairs in vector registers beats sorting. */
enum { FEW_BITS = 7, FEW = 1 << FEW_BITS, LANES = 8 };

rks_v3_ranker *rks_v3_ranker_open(size_t most)
{
    rks_v3_ranker *ranker = malloc(sizeof *ranker + most * (3 * sizeof(uint32_t) + 1));
    if (!ranker) return NULL;
    ranker->table_size = 0;
    ranker->order[0] = (uint32_t *)(ranker + 1);
    ranker->order[1] = ranker->order[0] + most;
    ranker->digits = ranker->order[1] + most;
    ranker->table = (uint8_t *)(ranker->digits + most);
    return ranker;
}

/* Subtracts the least key, and returns how many bits the greatest then has. */
RKS_CLONED static unsigned lower_keys(uint64_t *keys, size_t count)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        least = RKS_MIN(least, (int64_t)keys[i]);
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= keys[i] -= (uint64_t)least;
    return any ? 64 - (unsigned)__builtin_clzll(any) : 0;
}

RKS_CLONED static void rank_few(const uint64_t *keys, size_t count, const uint8_t *table,
                                uint8_t *percentiles)
{
    typedef int32_t lanes __attribute__((vector_size(LANES * sizeof(int32_t))));
    enum { STEP = 4 }; /* vectors at a time, each summed in a register */
    union {
        int32_t one[FEW];
        lanes many[FEW / LANES];
    } tagged, below;
    for (size_t i = 0; i < count; i++)
        tagged.one[i] = (int32_t)(keys[i] << FEW_BITS | i);
    for (size_t i = count; i % ((size_t)STEP * LANES); i++)
        tagged.one[i] = 0;
    for (size_t v = 0; v * LANES < count; v += STEP) {
        lanes first = {0}, second = {0}, third = {0}, fourth = {0};
        for (size_t i = 0; i < count; i++) {
            first -= tagged.many[v] > tagged.one[i];
            second -= tagged.many[v + 1] > tagged.one[i];
            third -= tagged.many[v + 2] > tagged.one[i];
            fourth -= tagged.many[v + 3] > tagged.one[i];
        }
        below.many[v] = first;
        below.many[v + 1] = second;
        below.many[v + 2] = third;
        below.many[v + 3] = fourth;
    }
    for (size_t i = 0; i < count; i++)
        percentiles[i] = table[below.one[i]];
}

static void rank_few_wide(const uint64_t *keys, size_t count, const uint8_t *table,
                          uint8_t *percentiles)
{
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        for (size_t k = 0; k < count; k++)
            below += keys[k] < keys[i] + (k < i);
        percentiles[i] = table[below];
    }
}

/* Replaces each digit by its position in a stable order of all. The loops that store at a loaded
 * index load four at a time: with the Spectre mitigations of many machines, a load waits until the
 * addresses of all earlier stores are known. */
RKS_CLONED static void place_digits(uint32_t *restrict counts, uint32_t *restrict digits,
                                    uint32_t *restrict equals, size_t count, uint64_t mask)
{
    memset(counts, 0, (mask + 1) * sizeof *counts);
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint32_t own[4];
        memcpy(own, digits + i, sizeof own);
        equals[i] = counts[own[0]]++;
        equals[i + 1] = counts[own[1]]++;
        equals[i + 2] = counts[own[2]]++;
        equals[i + 3] = counts[own[3]]++;
    }
    for (; i < count; i++)
        equals[i] = counts[digits[i]]++;
    typedef uint32_t four __attribute__((vector_size(4 * sizeof(uint32_t)), aligned(4)));
    four position = {0};
    for (four *own = (four *)counts; own < (four *)(counts + mask + 1); own++) {
        four sums = *own + (four){0, (*own)[0], (*own)[1], (*own)[2]};
        sums += (four){0, 0, sums[0], sums[1]};
        *own = position + sums - *own;
        position += sums[3];
    }
    for (i = 0; i < count; i++)
        digits[i] = counts[digits[i]] + equals[i];
}

static void move_order(uint32_t *to, const uint32_t *from, const uint32_t *positions, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        uint32_t own[4];
        memcpy(own, positions + i, sizeof own);
        to[own[0]] = from[i];
        to[own[1]] = from[i + 1];
        to[own[2]] = from[i + 2];
        to[own[3]] = from[i + 3];
    }
    for (; i < count; i++)
        to[positions[i]] = from[i];
}

/* A pass costs about as much per key as per 8 values of its digit. */
static unsigned count_passes(size_t count, unsigned bits)
{
    unsigned best = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned passes = 1; passes <= 8; passes++) {
        unsigned digit_bits = (bits + passes - 1) / passes;
        if (digit_bits > RKS_V3_MOST_DIGIT_BITS) continue;
        uint64_t cost = passes * (8 * (uint64_t)count + (UINT64_C(1) << digit_bits));
        if (cost < least) best = passes;
        least = RKS_MIN(least, cost);
    }
    return best;
}

/* A radix sort from the lowest digit up, whose last pass gives positions instead of moving. */
RKS_CLONED static void rank_many(rks_v3_ranker *ranker, const uint64_t *restrict keys, size_t count,
                                 unsigned bits, uint8_t *restrict percentiles)
{
    unsigned passes = count_passes(count, bits);
    unsigned digit_bits = RKS_MAX((bits + passes - 1) / passes, 2);
    uint64_t mask = (UINT64_C(1) << digit_bits) - 1;
    uint32_t *restrict digits = ranker->digits;
    uint32_t *from = ranker->order[0];
    uint32_t *spare = ranker->order[1];
    for (size_t i = 0; i < count; i++) {
        from[i] = (uint32_t)i;
        digits[i] = (uint32_t)(keys[i] & mask);
    }
    for (unsigned pass = 1; pass < passes; pass++) {
        place_digits(ranker->counts, digits, spare, count, mask);
        uint32_t *to = spare;
        move_order(to, from, digits, count);
        spare = from;
        from = to;
        for (size_t i = 0; i < count; i++)
            digits[i] = (uint32_t)(keys[from[i]] >> pass * digit_bits & mask);
    }
    place_digits(ranker->counts, digits, spare, count, mask);
    move_order(spare, digits, from, count);
    const uint8_t *restrict table = ranker->table;
    for (size_t i = 0; i < count; i++)
        percentiles[i] = table[spare[i]];
}

void rks_v3_rank_keys(rks_v3_ranker *ranker, uint64_t *keys, size_t count, uint8_t *percentiles)
{
    if (count == 0) return;
    if (ranker->table_size != count) {
        for (size_t position = 0; position < count; position++)
            ranker->table[position] = rks_v3_percentile(position, (double)(count - 1));
        ranker->table_size = count;
    }
    unsigned bits = lower_keys(keys, count);
    if (count <= LANES)
        rank_few_wide(keys, count, ranker->table, percentiles);
    else if (count <= FEW && bits + FEW_BITS < 32)
        rank_few(keys, count, ranker->table, percentiles);
    else
        rank_many(ranker, keys, count, bits, percentiles);
}
