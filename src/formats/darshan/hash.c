#include "formats/darshan/hash.h"

#include "base/array.h"
#include <string.h>

static void mix_id(uint64_t state[3], const uint64_t words[3])
{
    static const unsigned shifts[4][3] = {{43, 9, 8}, {38, 23, 5}, {35, 49, 11}, {12, 18, 22}};
    uint64_t a = state[0] + words[0];
    uint64_t b = state[1] + words[1];
    uint64_t c = state[2] + words[2];
    for (size_t round = 0; round < RKS_COUNT(shifts); round++) {
        a = (a - b - c) ^ (c >> shifts[round][0]);
        b = (b - c - a) ^ (a << shifts[round][1]);
        c = (c - a - b) ^ (b >> shifts[round][2]);
    }
    state[0] = a;
    state[1] = b;
    state[2] = c;
}

uint64_t rks_darshan_id_of(const char *name)
{
    uint64_t state[3] = {0, 0, 0x9E3779B97F4A7C13U};
    uint64_t words[3];
    size_t length = strlen(name);
    size_t left = length;
    for (; left >= sizeof words; left -= sizeof words, name += sizeof words) {
        memcpy(words, name, sizeof words);
        mix_id(state, words);
    }
    memset(words, 0, sizeof words);
    memcpy(words, name, left);
    words[2] = (words[2] << 8) + length;
    mix_id(state, words);
    return state[2];
}

static uint32_t rotate(uint32_t value, unsigned bits)
{
    return value << bits | value >> (32 - bits);
}

uint32_t rks_darshan_disguise(const void *bytes, size_t size, uint32_t key)
{
    static const unsigned between[] = {4, 6, 8, 16, 19, 4};
    static const unsigned last[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t seed = 0xDEADBEEFU + (uint32_t)size + key;
    uint32_t state[3] = {seed, seed, seed};
    if (size == 0) return seed;

    for (const char *at = bytes;; at += sizeof state, size -= sizeof state) {
        uint32_t words[3] = {0};
        memcpy(words, at, RKS_MIN(size, sizeof words));
        for (size_t i = 0; i < 3; i++)
            state[i] += words[i];
        if (size <= sizeof words) break;
        for (size_t step = 0; step < RKS_COUNT(between); step++) {
            uint32_t *z = &state[(step + 2) % 3];
            state[step % 3] = (state[step % 3] - *z) ^ rotate(*z, between[step]);
            *z += state[(step + 1) % 3];
        }
    }
    for (size_t step = 0; step < RKS_COUNT(last); step++) {
        uint32_t *x = &state[(step + 2) % 3];
        uint32_t z = state[(step + 1) % 3];
        *x = (*x ^ z) - rotate(z, last[step]);
    }
    return state[2];
}
