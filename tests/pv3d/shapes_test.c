/* Traces of unusual shape: very many regions, very deep calls, and names that do not fit. */
#include "support/paper.h"
#include "support/support.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t convert(const char *trace, const char *name, const char *options, char **bytes)
{
    size_t size;
    assert_ok(rks_convert(test_context(options), trace, test_path(name), NULL, &test_err));
    *bytes = test_read(test_path(name), &size);
    return size;
}

static void many_regions_give_the_same_file_in_any_memory(void **state)
{
    (void)state;
    enum { REGIONS = 12000, RANKS = 3 };
    paper *p = paper_open(RANKS);
    uint64_t seed = 5;
    for (uint32_t i = 0; i < REGIONS; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", i);
        uint64_t region = rks_define_region(paper_defs(p), name, OTF2_PARADIGM_USER,
                                            OTF2_REGION_ROLE_FUNCTION, NULL, 0);
        for (uint64_t call = 0; call < 2 * (uint64_t)RANKS; call++) {
            uint64_t time = 1000 * (2 * (uint64_t)i + call / RANKS);
            PAPER_EVENT(p, call % RANKS, time, ENTER, region);
            PAPER_EVENT(p, call % RANKS, time + test_random(&seed) % 4 * 300, LEAVE, region);
        }
    }
    paper_save(p, test_path("regions"));
    char *roomy, *tight;
    size_t size = convert(test_path("regions"), "roomy.pv3dbin", "memory=4G", &roomy);
    assert_int_equal(convert(test_path("regions"), "tight.pv3dbin", "memory=24M", &tight), size);
    assert_memory_equal(roomy, tight, size);
}

static size_t size_of_recursion(uint64_t depth)
{
    paper *p = paper_open(1);
    uint64_t region = paper_region(p, "recurse");
    for (uint64_t time = 0; time < 2 * depth; time++)
        paper_event(p, 0, 100 * time, time < depth ? RKS_EVENT_ENTER : RKS_EVENT_LEAVE, &region);
    const char *folder = test_path(test_format("deep%d", (int)depth));
    paper_save(p, folder);
    char *bytes;
    return convert(folder, "deep.pv3dbin", "", &bytes);
}

static void the_file_grows_no_faster_than_the_depth(void **state)
{
    (void)state;
    /* A call takes 50 to 120 bytes, by how version 3 cuts its blocks. */
    assert_true(size_of_recursion(200000) < 150 * (size_t)200000);
}

static void definitions_that_do_not_fit_name_what_would(void **state)
{
    (void)state;
    paper *p = paper_open(1);
    for (int i = 0; i < 1500; i++) {
        char name[4000];
        snprintf(name, sizeof name, "%03999d", i);
        paper_call(p, 0, name, (uint64_t)i, (uint64_t)i + 1);
    }
    paper_save(p, test_path("names"));
    const char *output = test_path("names.pv3dbin");
    assert_fails(
        rks_convert(test_context("memory=16M"), test_path("names"), output, NULL, &test_err),
        RKS_ERR_LIMIT, "its definitions take");
    const char *enough = test_format("memory=%s", strrchr(test_err.message, ' ') + 1);
    assert_ok(rks_convert(test_context(enough), test_path("names"), output, NULL, &test_err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_regions_give_the_same_file_in_any_memory),
        cmocka_unit_test(the_file_grows_no_faster_than_the_depth),
        cmocka_unit_test(definitions_that_do_not_fit_name_what_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
