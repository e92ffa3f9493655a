#include "support/support.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/file.h"
#include "report/tree.h"
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

rks_error test_err;

static rks_arena kept;
static RKS_ARRAY(rks_context *) contexts;
static json_object *documents;
static const char *warnings = "";
static const char *scratch;
static pid_t scratch_owner;

__attribute__((destructor)) static void release_all(void)
{
    if (scratch && getpid() == scratch_owner) rks_folder_remove(scratch);
    while (contexts.count > 0)
        rks_context_close(contexts.items[--contexts.count]);
    free(contexts.items);
    json_object_put(documents);
    rks_arena_release(&kept);
}

bool test_contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

void test_check_near(double value, double expected, double tolerance, const char *what,
                     const char *file, int line)
{
    if (fabs(value - expected) <= tolerance) return;
    print_error("%s is %.12g, not %.12g\n", what, value, expected);
    _fail(file, line);
}

const char *test_format(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0) abort();
    const char *copy = rks_arena_text(&kept, text, (size_t)length);
    free(text);
    return copy;
}

static void keep_warning(void *user, const char *message)
{
    (void)user;
    warnings = test_format("%s%s\n", warnings, message);
}

rks_context *test_context(const char *options)
{
    rks_context *ctx;
    assert_ok(rks_context_open(&ctx, &test_err));
    assert_true(rks_array_push(&contexts, ctx));
    warnings = "";
    rks_context_on_warning(ctx, keep_warning, NULL);
    char *rest = rks_arena_printf(&kept, "%s", options ? options : "");
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        if (*name) assert_ok(rks_context_store(ctx, name, value, &test_err));
    }
    return ctx;
}

const char *test_warnings(void)
{
    return warnings;
}

const char *test_path(const char *name)
{
    if (!scratch) {
        const char *parent = getenv("TMPDIR");
        scratch = mkdtemp(rks_arena_printf(&kept, "%s/rankscope-XXXXXX", parent ? parent : "/tmp"));
        scratch_owner = getpid();
        assert_non_null(scratch);
    }
    return test_format("%s/%s", scratch, name);
}

const char *test_source(const char *relative)
{
    return test_format("%s/%s", SOURCE_FOLDER, relative);
}

const char *test_shared(const char *relative)
{
    const char *ci = getenv("CI");
    if (access(test_source("../shared/data"), R_OK) != 0) {
        if (ci && strcmp(ci, "true") == 0) fail_msg("%s", "CI needs ../shared");
        skip();
    }
    return test_source(test_format("../shared/%s", relative));
}

const char *test_shared_trace(const char *name)
{
    const char *archive = test_shared(test_format("data/otf2/%s.tar.xz", name));
    const char *folder = test_path(test_format("shared/%s", name));
    if (access(folder, R_OK) == 0) return folder;
    assert_ok(rks_folder_create(test_path("shared"), 0700, &test_err));
    const char *command[] = {"tar", "xf", archive, "-C", test_path("shared"), NULL};
    pid_t tar;
    int result = -1;
    assert_int_equal(posix_spawnp(&tar, "tar", NULL, NULL, (char *const *)command, environ), 0);
    waitpid(tar, &result, 0);
    assert_int_equal(result, 0);
    return folder;
}

const char *test_write(const char *name, const void *bytes, size_t size)
{
    const char *path = test_path(name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    if (size > 0) assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

char *test_read(const char *path, size_t *size)
{
    char *bytes;
    size_t length = 0;
    assert_ok(rks_file_load(path, UINT32_MAX, &bytes, &length, &test_err));
    char *copy = rks_arena_alloc(&kept, length + 1, 1);
    memcpy(copy, bytes, length);
    free(bytes);
    if (size) *size = length;
    return copy;
}

json_object *test_json(rks_report *report)
{
    const char *path = test_path("report-under-test.json");
    assert_ok(rks_report_save(report, RKS_REPORT_JSON, path, &test_err));
    json_object *json = json_object_from_file(path);
    assert_non_null(json);
    if (!documents) documents = json_object_new_array();
    json_object_array_add(documents, json);
    return json;
}

json_object *test_at(json_object *json, const char *pointer)
{
    json_object *found = NULL;
    if (json_pointer_get(json, pointer, &found) != 0) fail_msg("the JSON has no %s", pointer);
    return found;
}

uint64_t test_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*seed ^ (*seed >> 32)) * 0x9E3779B97F4A7C15U;
    return mixed ^ (mixed >> 29);
}
