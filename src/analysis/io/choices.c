#include "analysis/io/choices.h"

#include "base/array.h"
#include "base/decimal.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct threshold {
    const char *name;
    size_t at;
    double usual, largest;
} thresholds[] = {
#define ROW(name, usual, largest) {#name, offsetof(rks_io_thresholds, name), usual, largest},
    RKS_IO_THRESHOLDS(ROW)
#undef ROW
};

static void set(rks_io_thresholds *values, const struct threshold *threshold, double value)
{
    memcpy((char *)values + threshold->at, &value, sizeof value);
}

static bool is_named(const char *name, const char *text, size_t length)
{
    if (strlen(name) != length) return false;
    for (size_t i = 0; i < length; i++)
        if (name[i] != (text[i] == '-' ? '_' : tolower((unsigned char)text[i]))) return false;
    return true;
}

static rks_status read_threshold(rks_io_thresholds *values, const char *text, rks_error *err)
{
    size_t length = strcspn(text, " =");
    const char *equals = text + length + strspn(text + length, " ");
    for (const struct threshold *t = thresholds; t < thresholds + RKS_COUNT(thresholds); t++) {
        if (*equals != '=' || !is_named(t->name, text, length)) continue;
        char *end;
        double value = rks_read_decimal(equals + 1, &end);
        bool read = end != equals + 1;
        if (t->largest == 1 && *end == '%') {
            value /= 100;
            end++;
        }
        if (!read || end[strspn(end, " ")] || !(value >= 0 && value <= t->largest))
            return rks_fail(err, RKS_ERR_USAGE, "--threshold %s: give a plain number from 0 to %g",
                            text, t->largest);
        set(values, t, value);
        return RKS_OK;
    }
    return rks_fail(err, RKS_ERR_USAGE, "--threshold %s: give NAME=VALUE; the names are%s", text,
                    RKS_IO_THRESHOLDS(RKS_IO_THRESHOLD_WORD));
}

/* PyDarshan's users write \d, which POSIX lacks. The caller frees the result. */
static char *spell_out_digits(const char *pattern)
{
    char *plain = malloc(3 * strlen(pattern) + 1);
    if (!plain) return NULL;
    char *at = plain;
    const char *set_start = NULL;
    for (const char *c = pattern; *c; c++) {
        if (c[0] == '\\' && (c[1] == 'd' || (c[1] == 'D' && !set_start))) {
            at = stpcpy(at, set_start ? "0-9" : c[1] == 'd' ? "[0-9]" : "[^0-9]");
            c++;
            continue;
        }
        if (*c == '\\' && c[1] && !set_start)
            *at++ = *c++;
        else if (*c == '[' && !set_start)
            set_start = c + 1 + (c[1] == '^');
        else if (*c == ']' && c != set_start)
            set_start = NULL;
        *at++ = *c;
    }
    *at = '\0';
    return plain;
}

static rks_status read_filters(const rks_context *ctx, rks_io_choices *choices, rks_error *err)
{
    choices->filters_include = rks_setting(ctx, "include-names") != NULL;
    if (choices->filters_include && rks_setting(ctx, "exclude-names"))
        return rks_fail(err, RKS_ERR_USAGE, "give --include-names or --exclude-names, not both");
    const char *option = choices->filters_include ? "include-names" : "exclude-names";
    size_t count = 0;
    while (rks_setting_at(ctx, option, count))
        count++;
    if (count && !(choices->filters = calloc(count, sizeof(regex_t)))) return rks_fail_memory(err);
    for (; choices->filter_count < count; choices->filter_count++) {
        const char *given = rks_setting_at(ctx, option, choices->filter_count);
        regex_t *filter = &choices->filters[choices->filter_count];
        char *pattern = spell_out_digits(given);
        int problem = pattern ? regcomp(filter, pattern, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;
        free(pattern);
        if (problem == REG_ESPACE) return rks_fail_memory(err);
        if (!problem) continue;
        char why[100];
        regerror(problem, filter, why, sizeof why);
        return rks_fail(err, RKS_ERR_USAGE,
                        "--%s '%s': %s; give a regular expression, such as '\\.h5$'", option, given,
                        why);
    }
    return RKS_OK;
}

rks_status rks_io_choices_read(const rks_context *ctx, rks_io_choices *choices, rks_error *err)
{
    for (size_t i = 0; i < RKS_COUNT(thresholds); i++)
        set(&choices->thresholds, &thresholds[i], thresholds[i].usual);
    const char *text;
    for (size_t i = 0; (text = rks_setting_at(ctx, "threshold", i)); i++)
        RKS_TRY(read_threshold(&choices->thresholds, text, err));
    choices->hide_paths = rks_setting(ctx, "hide-paths") != NULL;
    choices->hide_arguments = choices->hide_paths || rks_setting(ctx, "hide-arguments");
    choices->whole_trace = rks_setting(ctx, "read-trace") != NULL;
    return read_filters(ctx, choices, err);
}

void rks_io_choices_release(rks_io_choices *choices)
{
    for (size_t i = 0; i < choices->filter_count; i++)
        regfree(&choices->filters[i]);
    free(choices->filters);
    *choices = (rks_io_choices){0};
}

bool rks_io_keeps_name(const rks_io_choices *choices, const char *name)
{
    for (size_t i = 0; i < choices->filter_count; i++)
        if (regexec(&choices->filters[i], name, 0, NULL, 0) == 0) return choices->filters_include;
    return !choices->filters_include;
}
