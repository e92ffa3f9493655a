#include "support/support.h"

#include "report/sources.h"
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

static void the_ledger_and_what_is_cut_are_in_the_text(void **state)
{
    (void)state;
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    rks_put_number(rks_report_data(report), "total_s", 10);
    rks_node *times = rks_put_object(rks_report_data(report), "time_s");
    rks_put_number(times, "useful", 9);
    rks_put_number(times, "unknown", 1);
    rks_put_number(times, "idle", 0);
    rks_node *section = rks_report_section(report, "s", "Growth");
    static const rks_column columns[] = {{"Relative", RKS_UNIT_CHANGE}, {0}};
    rks_cell(rks_section_table(section, "", columns, 5), 61605);
    rks_section_cut(section, &(rks_cut){RKS_CUT_OMITTED, 1, 1001, "functions", "--json has all"});
    rks_section_note(section, "Whole.");
    rks_section_cut(section, &(rks_cut){RKS_CUT_SAMPLED, 4, 4, "ranks"});
    assert_ok(rks_report_finish(report, "trace", true, &test_err));
    const char *text = rendered(report, RKS_REPORT_TEXT);
    assert_contains(text, "  Unknown               1.00 s   10.0%  #####\n");
    assert_null(strstr(text, "Idle"));
    assert_contains(text, "61,606 times\n  Cut to 1 of 1,001 functions; --json has all.\n");
    assert_null(strstr(text, "Sampled"));
    rks_report_close(report);
}

static void findings_get_their_lines_from_source_code_only(void **state)
{
    (void)state;
    static const char code[] = "one\r\ntwo\nthree\nfour\nfive\nsix";
    test_write("solve.c", code, strlen(code));
    const struct {
        const char *file;
        int line;
    } places[] = {{"/built/elsewhere/solve.c", 5},
                  {test_write("notes.txt", code, strlen(code)), 1},
                  {test_path("solve.c"), 7}};
    rks_report *report;
    assert_ok(rks_report_open(&report, &test_err));
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        rks_node *source =
            rks_put_object(rks_report_finding(report, &(rks_finding){"a"}, "A."), "source");
        rks_put_text(source, "file", places[i].file);
        rks_put_integer(source, "line", places[i].line);
    }
    rks_report_add_sources(report, test_path("traces.otf2"));
    const char *json = rendered(report, RKS_REPORT_JSON);
    assert_contains(json,
                    "\"first_line\":2,\"lines\":[\"two\",\"three\",\"four\",\"five\",\"six\"]");
    assert_contains(json, "notes.txt\",\"line\":1}");
    assert_contains(json, "solve.c\",\"line\":7}");
    rks_report_close(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_has_the_worst_finding_first),
        cmocka_unit_test(text_is_aligned_and_harmless),
        cmocka_unit_test(a_long_report_on_a_terminal_ends_with_its_first_finding),
        cmocka_unit_test(no_name_ends_the_pages_script),
        cmocka_unit_test(the_ledger_and_what_is_cut_are_in_the_text),
        cmocka_unit_test(findings_get_their_lines_from_source_code_only),
    };
    return cmocka_run_group_tests(tests, build, release);
}
