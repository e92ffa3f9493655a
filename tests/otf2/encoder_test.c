/* Our encoder of event files, with libotf2 as its oracle. */
#include "formats/otf2/archive.h"
#include "formats/otf2/encoder.h"
#include "support/paper.h"
#include "support/support.h"
#include <stdio.h>

/* The same random events go to libotf2, as FOLDER/traces/0.evt, and to FOLDER.evt. */
static void write_both(const char *folder, size_t count)
{
    paper *p = paper_open(1);
    uint32_t attribute = rks_define_attribute(paper_defs(p), "calls", RKS_TYPE_UINT64);
    paper_region(p, "f");
    rks_otf2_encoder encoder;
    assert_ok(rks_otf2_encoder_open(&encoder, test_format("%s.evt", folder), &test_err));
    uint64_t seed = count;
    for (uint64_t time = 0; encoder.events < count;) {
        unsigned kind = test_random(&seed) % RKS_EVENT_LIMIT;
        const rks_layout *layout = &rks_event_layouts[kind];
        if (!layout->name || kind == RKS_EVENT_METRIC) continue;
        uint64_t fields[RKS_MOST_FIELDS] = {0};
        for (size_t at = 0; at < layout->fixed && kind != RKS_EVENT_PROGRAM_BEGIN; at++) {
            uint64_t bits =
                test_random(&seed) % 8 ? test_random(&seed) >> test_random(&seed) % 64 : UINT64_MAX;
            fields[at] = bits & UINT64_MAX >> (64 - 8 * rks_types[layout->types[at]].size);
            if (rks_type_is_reference(layout->types[at]))
                fields[at] = layout->types[at] == RKS_TYPE_REGION ? 0 : RKS_NONE;
        }
        time += test_random(&seed) % 3;
        paper_event(p, 0, time, kind, fields);
        if (test_random(&seed) % 4 == 0) {
            paper_attach(p, 0, attribute, RKS_TYPE_UINT64, time * time);
            rks_otf2_encode_attribute(&encoder, time, attribute, time * time);
        }
        rks_otf2_encode(&encoder, kind, time, fields);
    }
    assert_ok(rks_otf2_encoder_finish(&encoder, &test_err));
    rks_otf2_encoder_close(&encoder);
    paper_save(p, folder);
}

static void a_chunk_has_the_bytes_that_libotf2_writes(void **state)
{
    (void)state;
    const char *folder = test_path("short");
    write_both(folder, 5000);
    size_t ours;
    size_t theirs;
    const char *bytes = test_read(test_format("%s.evt", folder), &ours);
    const char *expected = test_read(test_format("%s/traces/0.evt", folder), &theirs);
    assert_int_equal(ours, theirs);
    assert_memory_equal(bytes, expected, ours);
}

/* A checksum of all that libotf2 reads. */
static uint64_t read_plainly(const char *folder, size_t expected)
{
    rks_trace *trace;
    rks_reader *reader;
    assert_ok(rks_otf2_open_plainly(test_context(""), folder, &trace, &test_err));
    assert_ok(rks_reader_open(trace, &reader, &test_err));
    assert_ok(rks_reader_start(reader, 0, &test_err));
    uint64_t sum = 0;
    for (rks_batch batch = {1}; batch.count > 0; expected -= batch.count) {
        assert_ok(rks_reader_next(reader, &batch, &test_err));
        for (size_t at = 0; at < batch.count; at++) {
            uint64_t region;
            const uint64_t *fields = rks_batch_fields(&batch, at, &region);
            sum = sum * 31 + batch.times[at] + batch.kinds[at];
            for (size_t i = 0; i < rks_event_layouts[batch.kinds[at]].fixed; i++)
                sum = sum * 31 + fields[i];
        }
        for (size_t at = 0; at < batch.attribute_count; at++)
            sum += batch.attributes[at].value ^ batch.times[batch.attributes[at].event];
    }
    assert_int_equal(expected, 0);
    assert_string_equal(test_warnings(), "");
    rks_reader_close(reader);
    rks_trace_close(trace);
    return sum;
}

static void libotf2_reads_the_same_from_many_chunks(void **state)
{
    (void)state;
    enum { EVENTS = 100000 };
    const char *folder = test_path("long");
    write_both(folder, EVENTS);
    uint64_t expected = read_plainly(folder, EVENTS);
    assert_int_equal(rename(test_format("%s.evt", folder), test_format("%s/traces/0.evt", folder)),
                     0);
    assert_int_equal(read_plainly(folder, EVENTS), expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_has_the_bytes_that_libotf2_writes),
        cmocka_unit_test(libotf2_reads_the_same_from_many_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
