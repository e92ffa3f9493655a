#include "formats/pv3d/write/settings.h"

#include "base/file.h"
#include "base/team.h"
#include "base/text.h"
#include "formats/pv3d/convert.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_BLOCK_MULTIPLE = 256, MOST_LIST_BYTES = 64 << 20 };

const rks_option rks_convert_options[] = {
    {"plain", NULL, "write version 3 alone, without the extensions", RKS_JOB_CONVERT},
    {"format", "bin|txt", "binary (default) or text", RKS_JOB_CONVERT},
    {"loss-level", "LEVELS", "levels to write: any of 0, 1 and 2 joined by + (default 1+2)",
     RKS_JOB_CONVERT},
    {"papi-loss", "yes|no", "divide counter increments by the level's quantum (default no)",
     RKS_JOB_CONVERT},
    {"time-block-length", "TIME", "length of a level-0 block, in ticks or with a unit, or auto",
     RKS_JOB_CONVERT},
    {"ignore-non-mpi-events", NULL, "keep only MPI calls and MPI events", RKS_JOB_CONVERT},
    {"ignore-papi-presets", NULL, "leave out all counters", RKS_JOB_CONVERT},
    {"ignore-non-enter-leave", NULL, "leave out messages and other point events", RKS_JOB_CONVERT},
    {"region-list", "A,B|@FILE", "regions to leave out or keep; a file has one per line",
     RKS_JOB_CONVERT},
    {"region-list-mode", "ignore|keep", "leave out the listed regions (default) or all others",
     RKS_JOB_CONVERT},
    {"begin-time", "TIME", "cut off this much after the first call, in ticks or with a unit",
     RKS_JOB_CONVERT},
    {"no-derived", NULL, "leave out percentiles, iteration numbers and compute time",
     RKS_JOB_CONVERT},
    {"quantize-mode", "MODE", "absolute-floor (default) rounds ends down, delta-ceil lengths up",
     RKS_JOB_CONVERT},
    {"ll1-drop-threshold", "TICKS", "level 1 drops shorter calls (default 256)", RKS_JOB_CONVERT},
    {"ll2-drop-threshold", "TICKS", "level 2 drops shorter calls (default 65536)", RKS_JOB_CONVERT},
    {"span-duplicate-limit", "N", "calls that cross more blocks go in the long table (default 4)",
     RKS_JOB_CONVERT},
    {0},
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static rks_status read_levels(const rks_context *ctx, bool *levels, rks_error *err)
{
    const char *text = rks_setting(ctx, "loss-level");
    const char *at = text ? text : "1+2";
    for (;;) {
        at = skip_spaces(at);
        if (*at < '0' || *at > '2') break;
        levels[*at - '0'] = true;
        at = skip_spaces(at + 1);
        if (*at == '\0') return RKS_OK;
        if (*at++ != '+') break;
    }
    return rks_fail(err, RKS_ERR_USAGE,
                    "--loss-level: '%s' is not any of 0, 1 and 2 joined by +, such as 0+1+2", text);
}

/* Unlike other times of the command line, a bare number counts ticks. */
static rks_status read_ticks(const char *option, const char *text, uint64_t ticks_per_second,
                             uint64_t *ticks, rks_error *err)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 0},           {"c", 0},          {"cycles", 0}, {"ns", 1e-9}, {"us", 1e-6},
                 {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6}, {"ms", 1e-3},  {"s", 1},     {"min", 60}};
    /* By hand, since strtod() follows the locale. */
    double digits = 0;
    double divisor = 1;
    bool has_digit = false;
    bool has_point = false;
    const char *at = skip_spaces(text);
    for (; (*at >= '0' && *at <= '9') || (*at == '.' && !has_point); at++) {
        has_digit = *at != '.';
        if (has_digit) digits = digits * 10 + (*at - '0');
        if (has_point) divisor *= 10;
        has_point |= !has_digit;
    }
    at = skip_spaces(at);
    for (size_t u = 0; has_digit && u < RKS_COUNT(units); u++) {
        size_t length = strlen(units[u].name);
        if (strncasecmp(at, units[u].name, length) != 0 || *skip_spaces(at + length)) continue;
        double value = digits / divisor;
        if (units[u].seconds > 0) value = value * units[u].seconds * (double)ticks_per_second;
        *ticks = value < 0x1p62 ? (uint64_t)rint(value) : UINT64_C(1) << 62;
        return RKS_OK;
    }
    return rks_fail(err, RKS_ERR_USAGE,
                    "--%s: '%s' is not a time; give ticks, or a number with us, ms or s", option,
                    text);
}

static rks_status read_block_length(rks_context *ctx, uint64_t ticks_per_second,
                                    rks_v3_settings *settings, rks_error *err)
{
    const char *text = rks_setting(ctx, "time-block-length");
    settings->block_length_text = text ? text : "auto";
    if (!text || strcasecmp(text, "auto") == 0) return RKS_OK;
    uint64_t ticks = 0;
    RKS_TRY(read_ticks("time-block-length", text, ticks_per_second, &ticks, err));
    if (ticks < RKS_V3_BASE_BLOCK)
        return rks_fail(err, RKS_ERR_USAGE,
                        "--time-block-length: %s is below the shortest block, %d ticks (%s)", text,
                        RKS_V3_BASE_BLOCK,
                        rks_seconds(RKS_V3_BASE_BLOCK / (double)ticks_per_second).text);
    settings->block_length =
        RKS_V3_BASE_BLOCK * RKS_MIN(ticks / RKS_V3_BASE_BLOCK, (uint64_t)MOST_BLOCK_MULTIPLE);
    bool is_scaled = settings->levels[1] || settings->levels[2];
    if ((settings->block_length != ticks || is_scaled) && rks_team_rank(ctx) == 0)
        rks_warn(ctx,
                 "--time-block-length %s gives blocks of %s at level 0 (1 to 256 times 2^24 "
                 "ticks), 256 times that at level 1 and 65,536 times that at level 2",
                 text, rks_seconds((double)settings->block_length / (double)ticks_per_second).text);
    return RKS_OK;
}

static rks_status read_region_list(const rks_context *ctx, rks_v3_settings *settings,
                                   rks_error *err)
{
    const char *text = rks_setting(ctx, "region-list");
    if (!text) return RKS_OK;
    if (*text == '@') {
        size_t size = 0;
        RKS_TRY(rks_file_load(text + 1, MOST_LIST_BYTES, &settings->listed_text, &size, err));
        if (strlen(settings->listed_text) != size)
            return rks_fail(err, RKS_ERR_FORMAT,
                            "%s: the region list is not UTF-8; save it as such", text + 1);
    } else if (!(settings->listed_text = strdup(text))) {
        return rks_fail_memory(err);
    }
    for (char *at = settings->listed_text; *at; at++)
        if (*at == '\r' || (*at == ',' && *text != '@')) *at = '\n';
    char *rest = settings->listed_text;
    size_t line = 0;
    for (const char *name; (name = rks_text_line(&rest, &line));)
        if (!rks_array_push(&settings->listed, name)) return rks_fail_memory(err);
    return RKS_OK;
}

static rks_status read_either(const rks_context *ctx, const char *name, const char *usual,
                              const char *other, bool *is_other, rks_error *err)
{
    int position = 0;
    RKS_TRY(rks_setting_choice(ctx, name, (const char *[]){usual, other, NULL}, &position, err));
    *is_other = position == 1;
    return RKS_OK;
}

rks_status rks_v3_settings_read(rks_context *ctx, uint64_t ticks_per_second,
                                rks_v3_settings *settings, rks_error *err)
{
    *settings = (rks_v3_settings){
        .drop_thresholds = {0, 256, 65536},
        .begin_text = rks_setting(ctx, "begin-time"),
        .only_mpi = rks_setting(ctx, "ignore-non-mpi-events") != NULL,
        .no_counters = rks_setting(ctx, "ignore-papi-presets") != NULL,
        .no_points = rks_setting(ctx, "ignore-non-enter-leave") != NULL,
        .derived = rks_setting(ctx, "no-derived") == NULL,
        .plain = rks_setting(ctx, "plain") != NULL,
    };
    int64_t *drops = settings->drop_thresholds;
    int64_t span_limit = 4;
    RKS_TRY(read_levels(ctx, settings->levels, err));
    RKS_TRY(read_either(ctx, "format", "bin", "txt", &settings->as_text, err));
    RKS_TRY(read_either(ctx, "papi-loss", "no", "yes", &settings->counter_loss, err));
    RKS_TRY(read_either(ctx, "region-list-mode", "ignore", "keep", &settings->keeps_listed, err));
    RKS_TRY(read_either(ctx, "quantize-mode", "absolute-floor", "delta-ceil", &settings->rounds_up,
                        err));
    RKS_TRY(rks_setting_integer(ctx, "ll1-drop-threshold", INT64_MIN, INT64_MAX, &drops[1], err));
    RKS_TRY(rks_setting_integer(ctx, "ll2-drop-threshold", INT64_MIN, INT64_MAX, &drops[2], err));
    RKS_TRY(
        rks_setting_integer(ctx, "span-duplicate-limit", INT64_MIN, INT64_MAX, &span_limit, err));
    settings->span_limit = (uint64_t)RKS_MAX(span_limit, 0);
    if (settings->begin_text && *settings->begin_text)
        RKS_TRY(read_ticks("begin-time", settings->begin_text, ticks_per_second,
                           &settings->begin_ticks, err));
    RKS_TRY(read_region_list(ctx, settings, err));
    return read_block_length(ctx, ticks_per_second, settings, err);
}

void rks_v3_settings_release(rks_v3_settings *settings)
{
    free(settings->listed.items);
    free(settings->listed_text);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

rks_status rks_v3_kept_regions(rks_context *ctx, const rks_v3_settings *settings,
                               const rks_defs *defs, bool **kept, rks_error *err)
{
    rks_names listed = {0};
    bool *found = calloc(settings->listed.count + 1, sizeof *found);
    *kept = calloc(defs->region_count + (size_t)1, sizeof **kept);
    bool has_room = found && *kept;
    for (size_t i = 0; has_room && i < settings->listed.count; i++) {
        const char *name = settings->listed.items[i];
        has_room = rks_names_add(&listed, name, strlen(name)) != RKS_NONE;
    }
    for (uint32_t r = 0; has_room && r < defs->region_count; r++) {
        const char *name = defs->regions[r].name;
        (*kept)[r] = !settings->only_mpi || starts_with(name, "MPI");
        if (listed.texts.count == 0) continue;
        uint32_t index = rks_names_find(&listed, name, strlen(name));
        if (index != RKS_NONE) found[index] = true;
        (*kept)[r] &= (index != RKS_NONE) == settings->keeps_listed;
    }
    for (size_t i = 0; has_room && i < listed.texts.count && rks_team_rank(ctx) == 0; i++) {
        if (found[i]) continue;
        rks_warn(ctx, "--region-list: the trace has no region named exactly '%s'",
                 listed.texts.items[i]);
        break;
    }
    free(found);
    rks_names_release(&listed);
    return has_room ? RKS_OK : rks_fail_memory(err);
}

bool rks_v3_keeps_point(const rks_v3_settings *settings, unsigned kind)
{
    const char *name = rks_event_layouts[kind].name;
    if (!name || settings->no_points) return false;
    return !settings->only_mpi || starts_with(name, "Mpi") || starts_with(name, "Comm") ||
           starts_with(name, "NonBlocking");
}
