/* The C interface and that for Python, on a trace with every kind of record. labels: threads */
#include "binding/python.h"
#include "traces.h"
#include <string.h>

static const rks_vector *find(const rks_vectors *vectors, const char *name)
{
    const rks_vector *vector;
    for (size_t at = 0; (vector = rks_vectors_at(vectors, at)) && strcmp(vector->name, name) != 0;)
        at++;
    assert_non_null(vector);
    return vector;
}

static void merges_and_tabulates(void **state)
{
    (void)state;
    enum { ROUNDS = 120 };
    paper_save(every_kind(ROUNDS), test_path("every"));
    rks_trace *trace;
    assert_ok(rks_trace_open(test_context("workers=2"), test_path("every"), &trace, &test_err));

    rks_merge *merge;
    assert_fails(rks_merge_open(trace, (uint32_t[]){2}, 1, &merge, &test_err), RKS_ERR_USAGE,
                 "no location 2");
    assert_ok(rks_merge_open(trace, (uint32_t[]){1, 0}, 2, &merge, &test_err));
    size_t total = 0;
    size_t count;
    do {
        const uint8_t *groups;
        assert_ok(rks_merge_next(merge, &groups, &count, &test_err));
        size_t sends = 0;
        for (size_t at = 0; at < count; at++)
            sends += groups[at] == RKS_EVENT_MPI_SEND;
        size_t words;
        const uint64_t *rows = rks_merge_rows(merge, RKS_EVENT_MPI_SEND, &words);
        assert_int_equal(words, 6 * sends);
        for (size_t at = 1; at < sends; at++)
            assert_true(rows[6 * at + 1] >= rows[6 * at - 5]);
        total += count;
    } while (count > 0);
    assert_int_equal(total, 2 * ROUNDS * 79);
    rks_merge_close(merge);

    rks_vectors *vectors;
    assert_ok(rks_trace_tables(trace, &vectors, &test_err));
    const rks_vector *starts = find(vectors, "intervals.start");
    const double *ends = find(vectors, "intervals.end")->items;
    assert_true(starts->size >= 2 * sizeof(double) * ROUNDS);
    for (size_t at = 0; at < starts->size / sizeof(double); at++)
        assert_true(ends[at] >= ((const double *)starts->items)[at]);
    rks_vectors_close(vectors);

    assert_ok(rks_trace_definitions(trace, &vectors, &test_err));
    assert_string_equal(find(vectors, "regions.name")->items, "région 0");
    rks_vectors_close(vectors);
    rks_trace_close(trace);
}

static void refuses_words_that_do_not_follow_the_schema(void **state)
{
    (void)state;
    static const uint64_t event[] = {RKS_EVENT_PROGRAM_BEGIN, 5, 0, 2, 0, 0, 1, 0,
                                     RKS_TYPE_UINT8,          7};
    static const uint64_t group[] = {RKS_DEF_GROUP, 0, 6, 0, 1, 0, 0, 1, 0};
    rks_trace_writer *writer;
    assert_ok(rks_trace_writer_open(test_path("words"), "t", &writer, &test_err));
    for (size_t count = 1; count < RKS_COUNT(event); count++)
        assert_fails(rks_trace_write_events(writer, 0, event, count, false, &test_err),
                     RKS_ERR_USAGE, "schema");
    for (size_t count = 1; count < RKS_COUNT(group); count++)
        assert_fails(rks_trace_write_definitions(writer, group, count, NULL, 0, &test_err),
                     RKS_ERR_USAGE, "schema");
    assert_fails(rks_trace_write_definitions(writer, (uint64_t[]){RKS_DEF_STRING, 0, 0}, 3, "ab", 2,
                                             &test_err),
                 RKS_ERR_USAGE, "schema");
    assert_ok(rks_trace_write_events(writer, 0, event, RKS_COUNT(event), true, &test_err));
    assert_ok(rks_trace_write_definitions(writer, group, RKS_COUNT(group), NULL, 0, &test_err));
    assert_ok(rks_trace_writer_finish(writer, &test_err));
    assert_fails(rks_trace_writer_finish(writer, &test_err), RKS_ERR_USAGE, "finished");
    rks_trace_writer_close(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merges_and_tabulates),
        cmocka_unit_test(refuses_words_that_do_not_follow_the_schema),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
