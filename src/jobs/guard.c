/* An output may replace a file unless that file is
 *
 *   - one of the files that the job reads, under whatever name; or
 *   - measured data: a file of any kind of input, a fleet store, or an archive that may hold such.
 *
 * A job that writes such a kind may replace one, but only if its name cannot be a slip. The usual
 * slip is a forgotten argument before a pattern: in `merge --output *.darshan` the shell makes the
 * first log the output. So a name that the same pattern as the inputs' could have given is refused,
 * and so is a file that its owner made read-only, as Darshan does with its logs. The same command
 * can still be run twice, because a file that was evidently made from these inputs is no loss. */
#include "jobs/guard.h"

#include "analysis/fleet/schema.h"
#include "base/output.h"
#include "base/unpack.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct target {
    const char *name;
    struct stat file;
} target;

static rks_status check_distinct(void *user, const char *path, rks_error *err)
{
    const target *output = user;
    struct stat file;
    if (stat(path, &file) != 0 || file.st_dev != output->file.st_dev ||
        file.st_ino != output->file.st_ino)
        return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE, "%s: is the input, or a part of it; name another output",
                    output->name);
}

/* Settings, such as Drishti's thresholds, are read too. An option may also name the output. */
static rks_status check_settings(const rks_guard *guard, target *output, rks_error *err)
{
    for (const rks_option *option = guard->input->kind->options; option && option->name; option++) {
        const char *value = rks_setting(guard->ctx, option->name);
        if (value && value != output->name) RKS_TRY(check_distinct(output, value, err));
    }
    const char *regions = rks_setting(guard->ctx, "region-list");
    return regions && *regions == '@' ? check_distinct(output, regions + 1, err) : RKS_OK;
}

static size_t depth_of(const char *path)
{
    size_t depth = 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}

static bool one_pattern_gives(const char *left, const char *right)
{
    size_t folder = (size_t)(basename(left) - left);
    if (depth_of(left) != depth_of(right) || (*left == '/') != (*right == '/')) return false;
    if (strncmp(left, right, folder) == 0) return true;
    const char *left_ending = strrchr(basename(left), '.');
    const char *right_ending = strrchr(basename(right), '.');
    return left_ending && right_ending && strcmp(left_ending, right_ending) == 0;
}

/* The name that the user gave, and not that of an unpacked copy. */
static const char *given_name(const rks_input *input, size_t index)
{
    return input->names ? input->names[index] : input->paths[index];
}

static bool is_newer_than_inputs(const rks_input *input, const target *output)
{
    const struct timespec *written = &output->file.st_mtim;
    for (size_t i = 0; i < input->count; i++) {
        struct stat file;
        if (stat(given_name(input, i), &file) != 0) return false;
        if (file.st_mtim.tv_sec != written->tv_sec ? file.st_mtim.tv_sec > written->tv_sec
                                                   : file.st_mtim.tv_nsec > written->tv_nsec)
            return false;
    }
    return true;
}

static bool may_be_a_slip(const rks_input *input, const rks_kind *kind, const target *output)
{
    if (kind->is_made_from && is_newer_than_inputs(input, output) &&
        kind->is_made_from(output->name, input->paths, input->count))
        return false;
    if (!(output->file.st_mode & S_IWUSR)) return true;
    if (kind->is_written_by_us) return false;
    for (size_t i = 0; i < input->count && input->kind == kind; i++)
        if (one_pattern_gives(given_name(input, i), output->name)) return true;
    return false;
}

static rks_status check_no_data(const rks_guard *guard, const target *output, rks_error *err)
{
    const rks_kind *kind = NULL;
    rks_error why;
    rks_status status = rks_kind_of(output->name, &kind, &why);
    const char *content = status == RKS_OK                   ? kind->noun
                          : rks_fleet_is_store(output->name) ? "a fleet store"
                          : rks_is_packed(output->name)      ? "an archive"
                                                             : NULL;
    if (status == RKS_ERR_FORMAT && !content) return RKS_OK;
    if (status != RKS_OK && status != RKS_ERR_FORMAT)
        return rks_fail(err, status, "%s; what cannot be read is not replaced", why.message);
    if (status != RKS_OK || !kind->written_as || strcmp(kind->written_as, guard->format) != 0 ||
        (kind->is_written_by_us && !kind->is_written_by_us(output->name)))
        return rks_fail(err, RKS_ERR_USAGE,
                        "%s: is %s, which the output would destroy; name another output",
                        output->name, content);
    if (!may_be_a_slip(guard->input, kind, output)) return RKS_OK;
    return rks_fail(err, RKS_ERR_USAGE,
                    "%s: is %s already, and may have been meant as an input; name another output, "
                    "or remove this one first",
                    output->name, kind->noun);
}

rks_status rks_guard_check(const void *user, const char *name, rks_error *err)
{
    const rks_guard *guard = user;
    target output = {name};
    int found =
        strcmp(name, "-") == 0 ? fstat(STDOUT_FILENO, &output.file) : stat(name, &output.file);
    if (found != 0 || !S_ISREG(output.file.st_mode)) return RKS_OK;
    RKS_TRY(rks_input_each_file(guard->input, check_distinct, &output, err));
    RKS_TRY(check_settings(guard, &output, err));
    if (rks_output_is_stream(name)) return RKS_OK;
    /* A kind can only answer yes or no, and short of memory either may be wrong. */
    errno = 0;
    rks_status status = check_no_data(guard, &output, err);
    return errno == ENOMEM ? rks_fail_memory(err) : status;
}
