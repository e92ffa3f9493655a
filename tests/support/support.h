/* What every C test needs: cmocka, a context, a scratch folder and the public test files. */
#ifndef RKS_TESTS_SUPPORT_H
#define RKS_TESTS_SUPPORT_H

#include "base/context.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <json.h>

/* Pass it wherever a call takes an rks_error. */
extern rks_error test_err;

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != RKS_OK) fail_msg("%s: %s", #call, test_err.message);                         \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!test_contains(text, part)) fail_msg("\"%s\" is not in \"%s\"", part, text);           \
    } while (0)

#define assert_fails(call, status, message_part)                                                   \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(test_err.message, message_part);                                           \
    } while (0)

#define assert_near(value, expected, tolerance)                                                    \
    test_check_near(value, expected, tolerance, #value, __FILE__, __LINE__)

bool test_contains(const char *text, const char *part);
void test_check_near(double value, double expected, double tolerance, const char *what,
                     const char *file, int line);

/* All that the functions below return lives until the process ends. */

/* A new context with options given as "name=value" or "name", separated by spaces. */
rks_context *test_context(const char *options);
/* The warnings of the newest context, a line each. */
const char *test_warnings(void);

const char *test_format(const char *format, ...) RKS_PRINTF(1, 2);
/* A path in a scratch folder that is removed at exit. */
const char *test_path(const char *name);
/* A path in the project, such as "tests/data/small.pv3dbin". */
const char *test_source(const char *relative);
/* A path in ../shared. Without that folder the test is skipped, or fails if CI is "true". */
const char *test_shared(const char *relative);
/* The folder of a shared OTF2 trace, such as "grid576", unpacked into the scratch folder. */
const char *test_shared_trace(const char *name);

/* Writes a file in the scratch folder and returns its path. */
const char *test_write(const char *name, const void *bytes, size_t size);
/* A whole file, with a NUL after it. `size` may be NULL. */
char *test_read(const char *path, size_t *size);

/* A report's JSON form. Look inside with test_at(json, "/waits_s/late_sender"). */
json_object *test_json(rks_report *report);
json_object *test_at(json_object *json, const char *pointer);

/* The next of a seeded series. */
uint64_t test_random(uint64_t *seed);

#endif
