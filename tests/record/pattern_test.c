/* The matcher of Darshan's exclusions, against the C library's. */
#include "support/support.h"

#include "base/array.h"
#include "record/pattern.h"
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* False if it is no regular expression. */
static bool agrees(const char *text, const char *const *names, size_t count)
{
    regex_t oracle;
    if (regcomp(&oracle, text, REG_EXTENDED | REG_NOSUB) != 0) return false;
    rks_pattern *pattern = rks_pattern_compile(text);
    assert_non_null(pattern);
    for (size_t i = 0; i < count; i++)
        if (rks_pattern_matches(pattern, names[i]) != (regexec(&oracle, names[i], 0, NULL, 0) == 0))
            fail_msg("'%s' on '%s'", text, names[i]);
    free(pattern);
    regfree(&oracle);
    return true;
}

static void patterns_that_sites_write(void **state)
{
    (void)state;
    static const char *const names[] = {"",          "/home/ada/x.pyc", "/scratch/run_12/out.h5",
                                        "/tmp/a b]", "<STDOUT>",        "/caf\xC3\xA9/x.so.1"};
    static const char *const patterns[] = {".pyc$",
                                           "^/home",
                                           "\\.so(\\.[0-9]+)*$",
                                           "^/(tmp|scratch)/",
                                           "run_[[:digit:]]{2}/",
                                           "[^/]+\\.h5",
                                           "\\<out\\>",
                                           "\\bada\\b",
                                           "\\w\\s\\w",
                                           "[]x]$",
                                           "^<STD(IN|OUT)>$",
                                           "caf\xC3\xA9",
                                           "^$",
                                           ".*",
                                           "a|",
                                           "x{0}y{,2}z?"};
    for (size_t i = 0; i < RKS_COUNT(patterns); i++)
        assert_true(agrees(patterns[i], names, RKS_COUNT(names)));
}

static void random_patterns(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a",   "b", "/", ".",   "[ab]",  "[^a]",
                                         "\\.", "(", "(", ")",   ")",     "|",
                                         "*",   "+", "?", "{2}", "{1,2}", "{2,}"};
    static const char *const names[] = {"",     "a",    "b",      "ab",  "aab/",
                                        "/a.b", "abab", "bb/ba.", "aaaa"};
    unsigned seed = 1;
    int compared = 0;
    for (int round = 0; round < 3000; round++) {
        char text[64];
        char *end = stpcpy(text, rand_r(&seed) % 2 ? "^" : "");
        for (int length = 1 + rand_r(&seed) % 6; length > 0; length--)
            end = stpcpy(end, pieces[(size_t)rand_r(&seed) % RKS_COUNT(pieces)]);
        stpcpy(end, rand_r(&seed) % 2 ? "$" : "");
        compared += agrees(text, names, RKS_COUNT(names));
    }
    assert_true(compared > 1000);
}

static void what_it_cannot_match_is_refused(void **state)
{
    (void)state;
    assert_null(rks_pattern_compile("(a)\\1"));
    assert_null(rks_pattern_compile("(a{30}){30}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(patterns_that_sites_write),
                                       cmocka_unit_test(random_patterns),
                                       cmocka_unit_test(what_it_cannot_match_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
