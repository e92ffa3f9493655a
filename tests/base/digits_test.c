#include "support/support.h"

#include "base/cursor.h"
#include "base/printer.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 50000 };

static char ours[RKS_FIXED_ROOM + 1];
static char theirs[RKS_FIXED_ROOM + 1];

#define assert_like_printf(end, ...)                                                               \
    do {                                                                                           \
        *(end) = 0;                                                                                \
        snprintf(theirs, sizeof theirs, __VA_ARGS__);                                              \
        assert_string_equal(ours, theirs);                                                         \
    } while (0)

static void integers_are_printfs(void **state)
{
    (void)state;
    uint64_t seed = 1;
    uint64_t power = 1;
    for (unsigned i = 0; i < ROUNDS; i++, power *= 10) {
        uint64_t values[] = {test_random(&seed) >> i % 64, power, power - 1, (uint64_t)INT64_MIN};
        for (size_t k = 0; k < (i < 20 ? 4U : 1U); k++) {
            assert_like_printf(rks_write_u64(ours, values[k]), "%" PRIu64, values[k]);
            assert_like_printf(rks_write_i64(ours, (int64_t)values[k]), "%" PRId64,
                               (int64_t)values[k]);
        }
    }
    assert_like_printf(rks_write_scaled(ours, -1500, 9), "-0.000001500");
    assert_like_printf(rks_write_scaled(ours, INT64_MIN, 18), "-9.223372036854775808");
}

/* Any bits at all, ordinary sizes, and exact ties. */
static double some_double(uint64_t *seed, unsigned round)
{
    uint64_t bits = test_random(seed);
    if (round % 16 == 0) return rks_double_of_bits(bits);
    if (round % 2) return ldexp((double)(int64_t)bits, (int)(bits % 100) - 105);
    return ldexp((double)(bits >> 50), -(int)(bits % 14));
}

static void decimals_are_printfs(void **state)
{
    (void)state;
    const double special[] = {0, -0.0, 5e-324, 0.9999999, -1e-9, INFINITY, NAN, 1.7e308};
    uint64_t seed = 2;
    for (unsigned i = 0; i < ROUNDS; i++) {
        double value = i < sizeof special / sizeof *special ? special[i] : some_double(&seed, i);
        unsigned decimals = 1 + i % 9;
        assert_like_printf(rks_write_fixed(ours, value, decimals), "%.*f", (int)decimals, value);
        if (!isfinite(value)) continue;
        *rks_write_number(ours, value) = 0;
        if (strtod(ours, NULL) != value) fail_msg("%s is not %.17g", ours, value);
    }
    assert_like_printf(rks_write_number(ours, -0.1), "-0.1");
    assert_like_printf(rks_write_number(ours, 0.000514), "0.000514");
}

static void the_printer_keeps_order_across_its_buffer(void **state)
{
    (void)state;
    const char *wide = test_format("%*s", RKS_PRINTER_ROOM + 1, "x");
    FILE *stream = fopen(test_path("printed"), "w");
    rks_printer out;
    assert_ok(rks_printer_open(&out, stream, "printed", &test_err));
    rks_print_i64(&out, -5);
    rks_print(&out, wide);
    rks_print_json_string(&out, "a\"b");
    rks_printf(&out, "%s", wide);
    rks_print_number(&out, NAN, "null");
    assert_ok(rks_printer_finish(&out, &test_err));
    rks_printer_release(&out);
    fclose(stream);
    assert_true(strcmp(test_read(test_path("printed"), NULL),
                       test_format("-5%s\"a\\\"b\"%snull", wide, wide)) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_printfs),
        cmocka_unit_test(decimals_are_printfs),
        cmocka_unit_test(the_printer_keeps_order_across_its_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
