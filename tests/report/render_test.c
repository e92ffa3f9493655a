#include "support/support.h"

#include "report/tree.h"
#include <math.h>
#include <string.h>

static const char hostile[] = "</script><b>\033[2J\xff";

static int build(void **state)
{
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    rks_report_title(report, "Run of %s", hostile);
    rks_fact(rks_report_headline(report), "Duration", RKS_UNIT_SECONDS, 0.1);
    rks_put_number(rks_report_data(report), "tenth", 0.1);
    rks_put_number(rks_report_data(report), "unknown", NAN);
    rks_put_id(rks_report_data(report), "id", UINT64_MAX);
    rks_report_finding(report, &(rks_finding){"small", RKS_LEVEL_HIGH, 1, "Do this."}, "Small.");
    rks_report_finding(report, &(rks_finding){"unsized", RKS_LEVEL_INFO, NAN}, "Unsized.");
    rks_report_finding(report, &(rks_finding){"large", RKS_LEVEL_WARN, 2}, "Large.");
    rks_report_finding(report, &(rks_finding){"first", RKS_LEVEL_OK, .leads = true}, "First.");
    static const rks_column columns[] = {{"Region", RKS_UNIT_TEXT}, {"Sent", RKS_UNIT_BYTES}, {0}};
    rks_node *table =
        rks_section_table(rks_report_section(report, "s", "Sizes"), "Sizes", columns, 2);
    const char *names[] = {"größe", test_format("head%0200dtail", 0), "hidden"};
    for (int row = 0; row < 3; row++) {
        rks_cell_text(table, names[row]);
        rks_cell(table, row == 1 ? NAN : 2048);
    }
    assert_ok(rks_report_finish(report, "trace", false, &test_err));
    *state = report;
    return 0;
}

static int release(void **state)
{
    rks_report_close(*state);
    return 0;
}

static const char *rendered(const rks_report *report, rks_report_format format)
{
    assert_ok(rks_report_save(report, format, test_path("rendered.html"), &test_err));
    return test_read(test_path("rendered.html"), NULL);
}

static void json_has_the_worst_finding_first(void **state)
{
    json_object *json = test_json(*state);
    const char *order[] = {"first", "large", "small", "unsized"};
    for (int i = 0; i < 4; i++)
        assert_string_equal(
            json_object_get_string(test_at(json, test_format("/findings/%d/id", i))), order[i]);
    const char *text = rendered(*state, RKS_REPORT_JSON);
    assert_contains(text, "{\"schema\":1,\"kind\":\"trace\",\"complete\":false,");
    assert_contains(text, "\"tenth\":0.1,\"unknown\":null,\"id\":\"18446744073709551615\"");
    assert_contains(text, "\\u001b[2J\xEF\xBF\xBD");
}

static void text_is_aligned_and_harmless(void **state)
{
    const char *text = rendered(*state, RKS_REPORT_TEXT);
    assert_null(strchr(text, '\033'));
    assert_contains(text, "Incomplete:");
    assert_contains(text, "  Duration  100 ms\n");
    assert_contains(text, "  HIGH  [1.00 s] Small.\n        Do: Do this.\n");
    assert_contains(text, test_format("\n  größe%*s2.00 KiB\n", 85, ""));
    assert_contains(text, test_format("\n  head%025d...%052dtail   unknown\n", 0, 0));
    assert_contains(text, "and 1 more");
    assert_contains(rendered(*state, RKS_REPORT_COLOUR), "\033[1;31m  HIGH");
}

static void a_long_report_on_a_terminal_ends_with_its_first_finding(void **state)
{
    (void)state;
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    rks_report_finding(report, &(rks_finding){.id = "a", .advice = "Act."}, "Late.");
    for (int i = 0; i < 4; i++)
        rks_section_note(rks_report_section(report, "id", "Section"), "A note.");
    assert_ok(rks_report_finish(report, "trace", true, &test_err));
    assert_contains(strstr(rendered(report, RKS_REPORT_COLOUR), "Start here"),
                    "Late.\n        Do: Act.\n");
    assert_null(strstr(rendered(report, RKS_REPORT_TEXT), "Start here"));
    rks_report_close(report);
}

static void no_name_ends_the_pages_script(void **state)
{
    const char *page = rendered(*state, RKS_REPORT_HTML);
    assert_null(strstr(page, "</script><b>"));
    assert_contains(page, "\\u003c/script>\\u003cb>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_the_worst_finding_first),
        cmocka_unit_test(text_is_aligned_and_harmless),
        cmocka_unit_test(a_long_report_on_a_terminal_ends_with_its_first_finding),
        cmocka_unit_test(no_name_ends_the_pages_script),
    };
    return cmocka_run_group_tests(tests, build, release);
}
