/* The scanner against json-c as its oracle, and on the invalid JSON that profilers write. */
#include "base/array.h"
#include "formats/chrome/names.h"
#include "formats/chrome/stream.h"
#include "support/support.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *pointer;
    rks_chrome_key key;
} fields[] = {
    {"/ph", RKS_KEY_PHASE},
    {"/cat", RKS_KEY_CATEGORY},
    {"/name", RKS_KEY_NAME},
    {"/pid", RKS_KEY_PID},
    {"/tid", RKS_KEY_TID},
    {"/ts", RKS_KEY_TIME},
    {"/dur", RKS_KEY_DURATION},
    {"/args/name", RKS_ARG_NAME},
    {"/args/correlation", RKS_ARG_CORRELATION},
    {"/args/Input Dims", RKS_ARG_SHAPES},
    {"/args/Process Group Ranks", RKS_ARG_GROUP_RANKS},
};

typedef struct oracle {
    json_object *events;
    size_t next;
} oracle;

static void assert_same_value(rks_json_value value, json_object *expected)
{
    char *text = rks_chrome_decode(value);
    if (value.form == RKS_JSON_PLAIN || value.form == RKS_JSON_ENCODED) {
        assert_true(json_object_is_type(expected, json_type_string));
        assert_string_equal(text, json_object_get_string(expected));
    } else {
        json_object *parsed = json_tokener_parse(text);
        if (!json_object_equal(parsed, expected))
            fail_msg("%s is not %s", text, json_object_to_json_string(expected));
        json_object_put(parsed);
    }
    free(text);
}

static rks_status compare_event(void *user, const rks_chrome_event *event, rks_error *err)
{
    (void)err;
    oracle *o = user;
    json_object *expected = json_object_array_get_idx(o->events, o->next++);
    assert_false(event->repaired);
    for (size_t at = 0; at < RKS_COUNT(fields); at++) {
        json_object *field;
        bool has = json_pointer_get(expected, fields[at].pointer, &field) == 0;
        assert_int_equal(rks_chrome_has(event, fields[at].key), has);
        if (has) assert_same_value(event->values[fields[at].key], field);
    }
    return RKS_OK;
}

static const char *const no_members[] = {NULL};

static void assert_agrees(const char *path, json_object *events)
{
    oracle o = {events};
    rks_chrome_outcome outcome;
    assert_ok(rks_chrome_scan(NULL, path, &(rks_chrome_visitor){compare_event, NULL, no_members},
                              &o, &outcome, &test_err));
    assert_int_equal(o.next, json_object_array_length(events));
    assert_int_equal(outcome.skipped, 0);
    assert_null(outcome.damage);
}

static json_object *random_value(uint64_t *seed, unsigned depth)
{
    static const char *const pieces[] = {"a", "kernel<float, 4>", "\"", "\\", "\n",   "é", "😀",
                                         "}", "\", \"ts\": ",     "]",  "{",  "\x01", "/", " "};
    json_object *value;
    char text[256] = "";
    switch (test_random(seed) % (depth < 3 ? 7 : 5)) {
    case 0: return json_object_new_int64((int64_t)test_random(seed) >> test_random(seed) % 64);
    case 1: return json_object_new_double((double)(test_random(seed) % 1000000) / 64);
    case 2: return json_object_new_boolean(true);
    case 5:
        value = json_object_new_array();
        for (uint64_t left = test_random(seed) % 4; left; left--)
            json_object_array_add(value, random_value(seed, depth + 1));
        return value;
    case 6:
        value = json_object_new_object();
        json_object_object_add(value, "name", random_value(seed, depth + 1));
        return value;
    default:
        for (char *at = text; at < text + 200 && test_random(seed) % 8;)
            at = stpcpy(at, pieces[test_random(seed) % RKS_COUNT(pieces)]);
        return json_object_new_string(text);
    }
}

static json_object *random_members(uint64_t *seed, json_object *object)
{
    static const char *const keys[] = {"cat",
                                       "name",
                                       "pid",
                                       "tid",
                                       "ts",
                                       "dur",
                                       "Input Dims",
                                       "Input Dimz",
                                       "correlation",
                                       "",
                                       "t",
                                       "Process Group Ranks",
                                       "Process Group Rankz"};
    for (uint64_t left = test_random(seed) % 9; left; left--)
        json_object_object_add(object, keys[test_random(seed) % RKS_COUNT(keys)],
                               random_value(seed, 0));
    return object;
}

static void random_events_equal_the_oracles(void **state)
{
    (void)state;
    static const int layouts[] = {JSON_C_TO_STRING_PLAIN, JSON_C_TO_STRING_SPACED,
                                  JSON_C_TO_STRING_PRETTY,
                                  JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_PRETTY_TAB};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2 * RKS_COUNT(layouts); round++) {
        json_object *events = json_object_new_array();
        for (int count = 0; count < 2500; count++) {
            json_object *event = random_members(&seed, json_object_new_object());
            json_object_object_add(event, "ph", json_object_new_string("X"));
            json_object_object_add(event, "args", random_members(&seed, json_object_new_object()));
            json_object_array_add(events, event);
        }
        json_object *whole = random_members(&seed, json_object_new_object());
        json_object_object_add(whole, "traceEvents", events);
        json_object_object_add(whole, "after", random_value(&seed, 0));
        const char *text =
            json_object_to_json_string_ext(round % 2 ? whole : events, layouts[round / 2]);
        assert_agrees(test_write("random.json", text, strlen(text)), events);
        json_object_put(whole);
    }
}

static rks_status list_name(void *user, const rks_chrome_event *event, rks_error *err)
{
    (void)err;
    char *name = rks_chrome_decode(rks_chrome_get(event, RKS_KEY_NAME));
    *(const char **)user = test_format("%s%s|", *(const char **)user, name);
    free(name);
    return RKS_OK;
}

/* The names of the events, each with a bar after it. */
static const char *scan(const char *text, size_t size, rks_chrome_outcome *outcome)
{
    const char *names = "";
    assert_ok(rks_chrome_scan(NULL, test_write("scanned.json", text, size),
                              &(rks_chrome_visitor){list_name, NULL, no_members}, (void *)&names,
                              outcome, &test_err));
    return names;
}

static void invalid_json_is_repaired_or_skipped(void **state)
{
    (void)state;
    static const struct {
        const char *members;
        const char *name; /* NULL if it is beyond repair */
    } cases[] = {
        {"\"name\": \"a\", \"args\": {\"Process Group Description\": , \"x\": 1}", "a"},
        {"\"name\": \"a\", \"args\": {\"x\": N/A, \"y\": -inf, \"z\": nan}", "a"},
        {"\"name\": \"a\", \"args\": {, \"x\": 1,, \"y\": 2, }", "a"},
        {"\"name\": \"f(\"x\", \"y\")\", \"ts\": 1", "f(\"x\", \"y\")"},
        {"\"name\": \"ends in \"quotes\"\"", "ends in \"quotes\""},
        {"\"name\": \"two\nlines\"", "two\nlines"},
        {"\"name\": \"\x01\xFF\"", "\x01\xEF\xBF\xBD"},
        {"\"name\": \"C:\\Users\\new.py\"", "C:\\Users\\new.py"},
        {"\"name\": \"C:\\Users\\\", \"ts\": 1", "C:\\Users\\"},
        {"\"name\" \"a\", \"args\": {\"name\": \"inner\"}", NULL},
        {"\"name\": \"a\", \"args\": {\"grid\": [[[1, 2}", NULL},
    };
    for (size_t at = 0; at < RKS_COUNT(cases); at++) {
        const char *text =
            test_format("[{\"ph\": \"X\", \"name\": \"first\"},\n{\"ph\": \"X\", %s},\n"
                        "{\"ph\": \"X\", \"name\": \"last\"}]",
                        cases[at].members);
        rks_chrome_outcome outcome;
        assert_string_equal(scan(text, strlen(text), &outcome),
                            cases[at].name ? test_format("first|%s|last|", cases[at].name)
                                           : "first|last|");
        assert_int_equal(outcome.repaired, cases[at].name != NULL);
        assert_int_equal(outcome.skipped, cases[at].name == NULL);
        assert_null(outcome.damage);
    }
}

#define EVENT(name) "{\"name\":\"" name "\",\"ph\":\"X\",\"args\":{\"a\":[1]}}"

static void every_container_is_read(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "[" EVENT("a") "," EVENT("b"),
        "[" EVENT("a") "," EVENT("b") ",\n",
        EVENT("a") "\r\n" EVENT("b") "\r\n",
        "[\n" EVENT("a") "\n]\n[\n" EVENT("b") "\n]",
        "\xEF\xBB\xBF {\"x\": \"]\\\"\", \"traceEvents\" : [" EVENT("a") "," EVENT(
            "b") "], \"y\": {}}",
    };
    for (size_t at = 0; at < RKS_COUNT(texts); at++) {
        rks_chrome_outcome outcome;
        assert_string_equal(scan(texts[at], strlen(texts[at]), &outcome), "a|b|");
        assert_true(!outcome.damage && !outcome.skipped && !outcome.repaired);
    }
}

static void a_cut_keeps_what_precedes_it(void **state)
{
    (void)state;
    const char *start = "{\"traceEvents\":[" EVENT("a");
    const char *text = test_format("%s,%s],\"x\":1}", start, EVENT("b"));
    for (size_t size = strlen(start); size < strlen(text); size++) {
        rks_chrome_outcome outcome;
        assert_string_equal(scan(text, size, &outcome),
                            size > strlen(start) + strlen(EVENT("b")) ? "a|b|" : "a|");
        assert_contains(outcome.damage, "cut short");
    }
}

static void times_are_exact(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t nanoseconds; /* INT64_MIN if it is refused */
    } cases[] = {
        {"1712195495519689.047", 1712195495519689047},
        {"42.033000000000001", 42033},
        {"9.9999999999999995e-07", 0},
        {"0.0009999999999999998", 1},
        {"1.5E+3", 1500000},
        {"-2.5", -2500},
        {"0e9999", 0},
        {"1e16", INT64_MIN},
        {"99999999999999999999", INT64_MIN},
        {"", INT64_MIN},
        {"nan", INT64_MIN},
        {"1.2.3", INT64_MIN},
    };
    uint64_t seed = 2;
    for (size_t at = 0; at < 5000; at++) {
        int64_t expected = (int64_t)(test_random(&seed) >> (2 + at % 60));
        char digits[32];
        snprintf(digits, sizeof digits, "%" PRId64 ".%03d", expected / 1000,
                 (int)(expected % 1000));
        const char *text = at < RKS_COUNT(cases) ? cases[at].text : digits;
        int64_t read = INT64_MIN;
        rks_json_nanoseconds((rks_json_value){text, (uint32_t)strlen(text)}, &read);
        assert_int_equal(read, at < RKS_COUNT(cases) ? cases[at].nanoseconds : expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_equal_the_oracles),
        cmocka_unit_test(invalid_json_is_repaired_or_skipped),
        cmocka_unit_test(every_container_is_read),
        cmocka_unit_test(a_cut_keeps_what_precedes_it),
        cmocka_unit_test(times_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
