#include "formats/pmon/fields.h"
#include "support/support.h"
#include <stdlib.h>
#include <string.h>

static bool split(const char *text, rks_pmon_fields *fields)
{
    char padded[400] = "";
    size_t length = strlen(text);
    memcpy(padded, text, length + 1);
    return rks_pmon_split(&(rks_pmon_line){.text = padded, .length = length}, fields);
}

static void reads_numbers_as_strtod_does(void **state)
{
    (void)state;
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        char line[300] = "/evt/Alg 1 1";
        double expected[RKS_PMON_FIELDS];
        for (size_t i = 0; i < RKS_PMON_FIELDS; i++) {
            uint64_t choice = test_random(&seed);
            double value = (double)(test_random(&seed) >> (20 + choice % 44)) / 16;
            char *end = line + strlen(line);
            snprintf(end, 30, " %*.*f", (int)(choice >> 8 & 15), (int)(choice >> 16 & 3),
                     choice >> 24 & 7 ? value : -value);
            expected[i] = strtod(end, NULL);
        }
        rks_pmon_fields fields;
        assert_true(split(line, &fields));
        assert_int_equal(fields.type, RKS_PMON_STOP);
        assert_int_equal(fields.label_length, strlen("/evt/Alg 1"));
        assert_memory_equal(fields.values, expected, sizeof expected);
    }
}

static void refuses_what_is_no_record(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "/",
        "evt/A 0 1 2 3 4 5 6 7 8 9",
        "/evt/A 2 1 2 3 4 5 6 7 8 9",
        "/evt/A 0 1 2 3 4 5 6 7 8",
        "/evt/A 0 1 2 3 nan 5 6 7 8 9",
        "/evt/A 0 1 2 3 4 5 6 7 8 9x",
        "/evt/A 0 1 2 3 4 5 6 7 8 1234567890123456",
        "/evt/A 0 1",
        "/dso/a.so 1 0 12.000",
        "/io/A 1 2 3 4 5 6 7 8 9 10 11",
    };
    rks_pmon_fields fields;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        if (split(lines[i], &fields)) fail_msg("took \"%s\"", lines[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_numbers_as_strtod_does),
        cmocka_unit_test(refuses_what_is_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
