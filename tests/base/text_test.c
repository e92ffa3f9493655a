#include "support/support.h"

#include "base/text.h"
#include <math.h>

static const char *written(void (*put)(FILE *, const char *), const char *text)
{
    static char buffer[256];
    FILE *stream = fmemopen(buffer, sizeof buffer, "w");
    put(stream, text);
    fclose(stream);
    return buffer;
}

static void names_stay_text(void **state)
{
    (void)state;
    assert_string_equal(written(rks_put_json_string, "a\"\\\né😀\xff"),
                        "\"a\\\"\\\\\\u000a\\u00e9\\ud83d\\ude00\\ufffd\"");
    assert_string_equal(written(rks_put_csv_text, "plain"), "plain");
    assert_string_equal(written(rks_put_csv_text, "a,\"b\""), "\"a,\"\"b\"\"\"");
    assert_string_equal(written(rks_put_csv_text, "=1+1"), "\"'=1+1\"");
    assert_string_equal(written(rks_put_printable, "\033[2Jé\xc2\x9b\xe2"), "?[2Jé??");
}

static void lines_are_found_however_they_were_saved(void **state)
{
    (void)state;
    char text[] = "\xEF\xBB\xBF one \r\n\r\n\ttwo\rthree";
    char *rest = text;
    size_t number = 0;
    assert_string_equal(rks_text_line(&rest, &number), "one");
    assert_string_equal(rks_text_line(&rest, &number), "two");
    assert_int_equal(number, 3);
    assert_string_equal(rks_text_line(&rest, &number), "three");
    assert_null(rks_text_line(&rest, &number));
}

static void figures_have_three_digits(void **state)
{
    (void)state;
    assert_string_equal(rks_seconds(0.01234).text, "12.3 ms");
    assert_string_equal(rks_seconds(0.99999).text, "1.00 s");
    assert_string_equal(rks_seconds(NAN).text, "unknown");
    assert_string_equal(rks_bytes(1023).text, "1023 B");
    assert_string_equal(rks_bytes(3 << 29).text, "1.50 GiB");
    assert_string_equal(rks_count(-1234567).text, "-1,234,567");
    assert_string_equal(rks_percent(0.1234).text, "12.3%");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(lines_are_found_however_they_were_saved),
        cmocka_unit_test(figures_have_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
