/* labels: threads */
#include "base/array.h"
#include "base/parallel.h"
#include "base/shuffle.h"
#include "support/support.h"
#include <stdlib.h>

enum { PRODUCERS = 4, RECORDS = 12000, ALL = PRODUCERS * RECORDS, WORDS = 6 };
enum shape { RANDOM, WOVEN, FALLING };

struct record {
    uint32_t bucket;
    uint64_t words[WORDS]; /* the key, the producer, a serial number, and any value */
};

struct job {
    rks_shuffle *shuffle;
    struct record *records;
    size_t seen;
    size_t fails_at;
};

static rks_status produce(void *user, size_t task, unsigned worker, rks_error *err)
{
    (void)err;
    struct job *job = user;
    for (struct record *r = job->records + task * RECORDS; r < job->records + (task + 1) * RECORDS;
         r++)
        rks_shuffle_put(job->shuffle, worker, r->bucket, r->words, WORDS);
    return RKS_OK;
}

static int in_order(const void *a, const void *b)
{
    const struct record *x = a;
    const struct record *y = b;
    if (x->bucket != y->bucket) return x->bucket < y->bucket ? -1 : 1;
    for (int i = 0; i < WORDS; i++)
        if (x->words[i] != y->words[i]) return x->words[i] < y->words[i] ? -1 : 1;
    return 0;
}

static rks_status compare_part(void *user, rks_shuffled *record, rks_error *err)
{
    struct job *job = user;
    for (; record->bucket != RKS_SHUFFLE_END; rks_shuffle_next(record), job->seen++) {
        const struct record *wanted = &job->records[job->seen];
        if (job->seen == job->fails_at || record->bucket != wanted->bucket ||
            memcmp(record->words, wanted->words, sizeof wanted->words) != 0)
            return rks_fail(err, RKS_ERR_FORMAT, "stopped at %zu", job->seen);
    }
    return RKS_OK;
}

static void check_in_order(struct job *job)
{
    job->fails_at = ALL;
    assert_ok(rks_shuffle_read_in_order(job->shuffle, compare_part, job, &test_err));
    assert_int_equal(job->seen, ALL);
    job->seen = 0;
    job->fails_at = 1000;
    assert_fails(rks_shuffle_read_in_order(job->shuffle, compare_part, job, &test_err),
                 RKS_ERR_FORMAT, "stopped at 1000");
    assert_int_equal(job->seen, 1000);
}

static void check(enum shape shape, uint32_t buckets, uint64_t memory)
{
    rks_context *ctx = test_context("workers=3");
    struct job job = {.records = calloc(ALL, sizeof *job.records)};
    uint64_t seed = 7;
    for (uint64_t i = 0; i < ALL; i++) {
        uint64_t producer = i / RECORDS;
        uint64_t first = shape == RANDOM  ? test_random(&seed) % 50
                         : shape == WOVEN ? i % 3
                                          : (ALL - i) / 2;
        uint64_t value = test_random(&seed) >> test_random(&seed) % 64;
        job.records[i] =
            (struct record){(uint32_t)(test_random(&seed) % buckets),
                            {first, producer, shape == WOVEN ? i / 9 : 0, producer, i, value}};
    }
    assert_ok(rks_shuffle_open(ctx, buckets, memory, &job.shuffle, &test_err));
    assert_ok(rks_parallel(ctx, 3, PRODUCERS, produce, &job, &test_err));
    assert_ok(rks_shuffle_seal(job.shuffle, &test_err));
    qsort(job.records, ALL, sizeof *job.records, in_order);

    size_t seen = 0;
    for (size_t part = 0; part < rks_shuffle_parts(job.shuffle); part++) {
        rks_shuffled *record = rks_shuffle_read(job.shuffle, 0, part);
        for (; record->bucket != RKS_SHUFFLE_END; rks_shuffle_next(record), seen++) {
            assert_true(seen < ALL);
            assert_int_equal(record->bucket, job.records[seen].bucket);
            assert_int_equal(record->count, WORDS);
            assert_memory_equal(record->words, job.records[seen].words, sizeof job.records->words);
        }
        assert_ok(rks_shuffle_check(record, &test_err));
    }
    assert_int_equal(seen, ALL);
    check_in_order(&job);
    rks_shuffle_close(job.shuffle);
    free(job.records);
}

static void sorts_stably_in_memory_and_on_disk(void **state)
{
    (void)state;
    for (enum shape shape = RANDOM; shape <= FALLING; shape++) {
        check(shape, 2, 64 << 20);
        check(shape, 2, 1);
        check(shape, 1000, 1);
    }
}

static void packs_words_of_every_length(void **state)
{
    (void)state;
    for (int bit = 0; bit <= 64; bit++) {
        uint64_t power = bit < 64 ? (uint64_t)1 << bit : 0;
        uint64_t words[RKS_SHUFFLE_WORDS];
        uint64_t back[RKS_SHUFFLE_WORDS];
        uint8_t record[RKS_PACKED_BYTES + RKS_PACKED_SLACK] = {0};
        for (size_t i = 0; i < RKS_COUNT(words); i++)
            words[i] = power - i % 2;
        assert_true(rks_pack(record, power - 1, words, RKS_COUNT(words)) > RKS_COUNT(words));
        assert_int_equal(rks_unpack(record, back, RKS_COUNT(back)), power - 1);
        assert_memory_equal(back, words, sizeof words);
        assert_int_equal(rks_unfold_difference(rks_fold_difference(power, 77), 77), power);
    }
    assert_int_equal(rks_word_length(255), 1);
    assert_int_equal(rks_word_length(256), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably_in_memory_and_on_disk),
                                       cmocka_unit_test(packs_words_of_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
