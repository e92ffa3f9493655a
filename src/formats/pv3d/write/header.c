/* The JSON header. It is streamed, since it has an object per location. */
#include "base/team.h"
#include "base/text.h"
#include "formats/pv3d/write/schema.h"
#include <inttypes.h>
#include <utf8proc.h>

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static const char *comma(size_t index)
{
    return index ? "," : "";
}

static void print_text(rks_printer *out, const char *before, const char *text)
{
    rks_print(out, before);
    rks_print_json_string(out, text);
}

static void print_count(rks_printer *out, const char *before, uint64_t count)
{
    rks_print(out, before);
    rks_print_u64(out, count);
}

/* The output's name, the workers and --quiet are constant: they must not change the bytes. */
static void print_options(const rks_v3_job *job, rks_printer *out)
{
    const rks_v3_settings *set = &job->settings;
    print_text(out, ",\"options\":{\"trace_dir\":", job->input.folder);
    print_text(out, ",\"anchor\":", job->input.file);
    rks_print(out, ",\"output\":\"\",\"levels\":[");
    for (unsigned l = 0; l < job->level_count; l++)
        print_count(out, comma(l), job->levels[l].format.number);
    rks_printf(out, "],\"papi_loss\":%s", truth(set->counter_loss));
    print_text(out, ",\"block_length_arg\":", set->block_length_text);
    rks_printf(out,
               ",\"ignore_non_mpi\":%s,\"ignore_papi\":%s,\"ignore_non_enter_leave\":%s"
               ",\"region_list\":[",
               truth(set->only_mpi), truth(set->no_counters), truth(set->no_points));
    for (size_t i = 0; i < set->listed.count; i++)
        print_text(out, comma(i), set->listed.items[i]);
    rks_printf(out, "],\"region_list_mode\":\"%s\",\"begin_time_arg\":%s",
               set->keeps_listed ? "keep" : "ignore", set->begin_text ? "" : "null");
    if (set->begin_text) rks_print_json_string(out, set->begin_text);
    rks_printf(out,
               ",\"derived\":%s,\"fmt\":\"%s\",\"workers\":0,\"quantize_mode\":\"%s\""
               ",\"drop_thresholds\":[0,%" PRId64 ",%" PRId64 "],\"span_duplicate_limit\":%" PRIu64
               ",\"quiet\":false}",
               truth(set->derived), set->as_text ? "txt" : "bin",
               set->rounds_up ? "delta-ceil" : "absolute-floor", set->drop_thresholds[1],
               set->drop_thresholds[2], set->span_limit);
}

/* Unicode's digits come in runs of ten from zero, some of which adjoin. -1 for any other. */
static int digit_value(uint32_t character)
{
    int run = 0;
    while (utf8proc_category((int32_t)character - run) == UTF8PROC_CATEGORY_ND)
        run++;
    return run ? (run - 1) % 10 : -1;
}

/* The number that ends a name, or `otherwise`. */
static uint64_t trailing_number(const char *name, uint64_t otherwise)
{
    uint64_t number = otherwise;
    bool in_number = false;
    while (*name) {
        uint32_t character = rks_text_next(&name);
        int digit = digit_value(character);
        bool is_space = (character >= '\t' && character <= '\r') ||
                        utf8proc_category((int32_t)character) == UTF8PROC_CATEGORY_ZS;
        if (digit >= 0)
            number = (in_number ? number * 10 : 0) + (uint64_t)digit;
        else if (!is_space)
            number = otherwise;
        in_number = digit >= 0;
    }
    return number;
}

static void print_locations(const rks_defs *defs, rks_printer *out)
{
    print_count(out, ",\"n_ranks\":", defs->location_count);
    rks_print(out, ",\"locations\":[");
    for (uint32_t row = 0; row < defs->location_count; row++) {
        const rks_location *location = &defs->locations[row];
        const char *group =
            location->process == RKS_NONE ? "" : defs->processes[location->process].name;
        print_count(out, row ? ",{\"row\":" : "{\"row\":", row);
        print_count(out, ",\"otf2_ref\":", location->id);
        print_count(out, ",\"mpi_rank\":", trailing_number(group, row));
        print_text(out, ",\"name\":", location->name);
        print_text(out, ",\"group\":", group);
        print_count(out, ",\"n_events\":", location->declared_events);
        rks_print(out, "}");
    }
    rks_print(out, "]");
}

static unsigned bits_of(const rks_pv3d_column *column)
{
    return 8U * RKS_MAX(column->width, 1);
}

static void end_column(const rks_pv3d_column *column, rks_printer *out)
{
    static const char *const endings[] = {"}", ",\"encoding\":\"signed\"}",
                                          ",\"encoding\":\"double\"}"};
    rks_print(out, endings[column->encoding]);
}

static void print_columns(const rks_pv3d_column *columns, uint32_t count, uint32_t first_derived,
                          rks_printer *out)
{
    for (uint32_t c = 0; c < count; c++) {
        rks_printf(out, "%s{\"name\":\"%s\",\"dtype\":\"u%u\"%s", comma(c), columns[c].name,
                   bits_of(&columns[c]), c >= first_derived ? ",\"derived\":true" : "");
        end_column(&columns[c], out);
    }
}

static void print_counters(const rks_v3_job *job, const rks_pv3d_level *level, rks_printer *out)
{
    const rks_pv3d_section *calls = &level->sections[0];
    for (uint32_t c = level->interval_columns; c < calls->column_count; c++) {
        const rks_pv3d_column *column = &calls->columns[c];
        uint32_t member = (column->source - RKS_V3_COUNTERS) / RKS_V3_PER_COUNTER;
        const char *scope = strchr(column->name + strlen("papi_"), '_') + 1;
        rks_printf(out, "%s{\"name\":\"%s\"", comma(c - level->interval_columns), column->name);
        print_text(out, ",\"counter\":", job->defs->metric_members[member].name);
        rks_printf(out, ",\"scope\":\"%s\",\"dtype\":\"u%u\",\"constant\":%s,\"index\":%" PRIu32,
                   scope, bits_of(column), truth(column->width == 0), member);
        end_column(column, out);
    }
}

/* A multiple of 2^24 ticks, so the multiplier is whole. */
static void print_level(const rks_v3_job *job, const rks_pv3d_level *level, rks_printer *out)
{
    uint64_t ticks = level->block_length * level->quant;
    const rks_pv3d_section *table = &level->long_table;
    print_count(out, "{\"level\":", level->number);
    print_count(out, ",\"quant\":", level->quant);
    print_count(out, ",\"multiplier\":", ticks / RKS_V3_BASE_BLOCK);
    print_count(out, ".0,\"block_len_cycles\":", ticks);
    print_count(out, ",\"block_len_q\":", level->block_length);
    print_count(out, ",\"n_blocks\":", level->block_count);
    rks_print(out, ",\"drop_threshold\":");
    rks_print_i64(out, job->settings.drop_thresholds[level->number]);
    print_count(out, ",\"directory\":{\"byte_offset\":", level->directory_at);
    print_count(out, ",\"row_bytes\":", level->entry_size);
    print_count(out, ",\"n_blocks\":", level->block_count);
    print_count(out, "},\"long_intervals\":{\"byte_offset\":", level->long_at);
    print_count(out, ",\"count\":", table->rows);
    rks_print(out, ",\"columns\":[");
    for (uint32_t c = 0; c < table->column_count; c++)
        rks_printf(out, "%s\"%s:u%u\"", comma(c), table->columns[c].name,
                   bits_of(&table->columns[c]));
    print_count(out, "]},\"blocks_byte_offset\":", level->blocks_at);
    rks_print(out, ",\"block_columns\":[");
    print_columns(level->sections[0].columns, level->interval_columns, RKS_PV3D_CORE_COLUMNS, out);
    rks_print(out, "],\"papi_columns\":[");
    print_counters(job, level, out);
    rks_print(out, "],\"other_events\":[");
    for (uint32_t s = 1; s < level->section_count; s++) {
        const rks_pv3d_section *section = &level->sections[s];
        rks_printf(out, "%s{\"name\":\"%s\",\"columns\":[", comma(s - 1), section->name);
        print_columns(section->columns, section->column_count, section->column_count, out);
        rks_printf(out, "],\"count\":%" PRIu64 "}", section->rows);
    }
    print_count(out, "],\"n_rows\":", level->sections[0].rows);
    print_count(out, ",\"t0_q\":", level->first_q);
    print_count(out, ",\"t1_q\":", level->last_q);
    print_count(out, ",\"n_source\":", level->source_calls);
    print_count(out, ",\"dropped\":", level->dropped);
    print_count(out, ",\"duplicated\":", level->duplicated);
    rks_print(out, "}");
}

static void print_marked(const rks_v3_job *job, const char *key, unsigned mark, rks_printer *out)
{
    size_t count = 0;
    for (uint32_t row = 0; row < job->defs->location_count; row++) {
        if (!(job->marks[row] & mark)) continue;
        if (count == 0) rks_printf(out, ",\"%s\":[", key);
        print_count(out, comma(count++), row);
    }
    if (count) rks_print(out, "]");
}

/* Keys that version 3 lacks. The plain file of a sound trace has none of them. */
static void print_remarks(const rks_v3_job *job, rks_printer *out)
{
    static const char *const faults[RKS_V3_FAULTS] = {[RKS_V3_NEVER_LEFT] = "calls_never_left",
                                                      [RKS_V3_STRAY] = "stray_leaves",
                                                      [RKS_V3_MISMATCHED] = "mismatched_leaves",
                                                      [RKS_V3_BROKEN_STEPS] =
                                                          "broken_counter_steps"};
    if (!job->settings.plain && !job->settings.as_text) rks_print(out, ",\"extensions\":true");
    if (rks_context_damaged(job->ctx)) rks_print(out, ",\"incomplete\":true");
    print_marked(job, "damaged_ranks", RKS_V3_DAMAGED, out);
    bool has_counters = false;
    for (const rks_v3_level *level = job->levels; level < job->levels + job->level_count; level++)
        has_counters |= level->format.sections[0].column_count > level->format.interval_columns;
    if (has_counters) print_marked(job, "ranks_without_counters", RKS_V3_LACKS_COUNTERS, out);
    for (unsigned f = 0; f < RKS_V3_FAULTS; f++)
        if (job->faults[f]) rks_printf(out, ",\"%s\":%" PRIu64, faults[f], job->faults[f]);
    if (job->origin != job->defs->origin || job->length != job->defs->declared_length)
        rks_printf(
            out, ",\"declared_clock\":{\"global_offset\":%" PRIu64 ",\"trace_length\":%" PRIu64 "}",
            job->defs->origin, job->defs->declared_length);
}

void rks_v3_print_header(const rks_v3_job *job, rks_printer *out)
{
    const rks_defs *defs = job->defs;
    print_count(out, "{\"format\":\"PV3D\",\"version\":", RKS_PV3D_VERSION);
    print_text(out, ",\"source\":{\"trace_dir\":", job->input.folder);
    print_count(out, ",\"size_bytes\":", job->input_size);
    print_count(out, "},\"clock\":{\"timer_resolution\":", defs->ticks_per_second);
    print_count(out, ",\"global_offset\":", job->origin);
    print_count(out, ",\"trace_length\":", job->length);
    rks_print(out, "}");
    print_options(job, out);
    print_locations(defs, out);
    rks_print(out, job->used_region_count ? ",\"regions\":[" : ",\"regions\":[\"<none>\"");
    for (uint32_t row = 0; row < job->used_region_count; row++)
        print_text(out, comma(row), defs->regions[job->used_regions[row]].name);
    rks_printf(out, "],\"region_dtype\":\"u%u\",\"papi\":{\"counters\":[",
               bits_of(&job->levels[0].format.sections[0].columns[RKS_PV3D_REGIONS]));
    for (uint32_t member = 0; member < job->counter_count; member++)
        print_text(out, comma(member), defs->metric_members[member].name);
    rks_print(out, "]},\"strings\":[");
    for (size_t i = 0; i < job->strings.texts.count; i++)
        print_text(out, comma(i), job->strings.texts.items[i]);
    rks_print(out, "],\"levels\":[");
    for (unsigned l = 0; l < job->level_count; l++) {
        rks_print(out, comma(l));
        print_level(job, &job->levels[l].format, out);
    }
    rks_print(out, "]");
    print_remarks(job, out);
    rks_print(out, "}");
}

/* A stream that writes by offset, like the rest of the file. */
struct header_stream {
    rks_output *output;
    uint64_t at;
    rks_status status;
    rks_error *err;
};

static ssize_t write_part(void *cookie, const char *bytes, size_t size)
{
    struct header_stream *header = cookie;
    if (header->status == RKS_OK)
        header->status = rks_output_write_at(header->output, header->at, bytes, size, header->err);
    header->at += size;
    return (ssize_t)size;
}

static rks_status write_json(const rks_v3_job *job, uint64_t *end, rks_error *err)
{
    struct header_stream header = {job->output, sizeof(rks_pv3d_prefix), RKS_OK, err};
    FILE *stream = fopencookie(&header, "w", (cookie_io_functions_t){.write = write_part});
    if (!stream) return rks_fail_memory(err);
    rks_printer out;
    rks_status st = rks_printer_open(&out, stream, "the header", err);
    if (st == RKS_OK) {
        rks_v3_print_header(job, &out);
        st = rks_printer_finish(&out, err);
    }
    rks_printer_release(&out);
    fclose(stream);
    *end = header.at;
    return header.status != RKS_OK ? header.status : st;
}

rks_status rks_v3_write_header(rks_v3_job *job, rks_error *err)
{
    if (rks_team_rank(job->ctx) == 0) {
        uint64_t end = 0;
        RKS_TRY(rks_v3_input_size(job->trace, &job->input_size, err));
        RKS_TRY(write_json(job, &end, err));
        job->body_at = rks_align(end, 8);
        if (job->body_at > UINT32_MAX)
            return rks_fail(err, RKS_ERR_LIMIT, "%s: its names do not fit the header's 4 GiB",
                            rks_trace_name(job->trace));
        rks_pv3d_prefix prefix = {RKS_PV3D_MAGIC, RKS_PV3D_VERSION,
                                  (uint32_t)(rks_align(end, 4) - sizeof prefix),
                                  (uint32_t)job->body_at};
        RKS_TRY(rks_output_write_at(job->output, end, "   ", rks_align(end, 4) - end, err));
        RKS_TRY(rks_output_write_at(job->output, 0, &prefix, sizeof prefix, err));
    }
    return rks_team_max(job->ctx, &job->body_at, 1, err);
}
