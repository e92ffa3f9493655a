#include "formats/pv3d/file.h"

#include "base/file.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HEADER_BYTES = 256 << 20, MOST_LEVELS = 64, MOST_COLUMNS = 1 << 18 };

/* A fault in the header is remembered, and reading goes on with zeros. */
struct parser {
    rks_pv3d_file *file;
    const char *bad_key;
    bool is_out_of_memory;
};

static void reject(struct parser *parser, const char *key)
{
    if (!parser->bad_key) parser->bad_key = key;
}

static json_object *member(struct parser *parser, json_object *object, const char *key,
                           json_type type)
{
    json_object *value = json_object_object_get(object, key);
    if (json_object_is_type(value, type)) return value;
    reject(parser, key);
    return NULL;
}

static uint64_t number(struct parser *parser, json_object *object, const char *key, uint64_t least,
                       uint64_t most)
{
    json_object *member_value = member(parser, object, key, json_type_int);
    uint64_t value = json_object_get_uint64(member_value);
    if (json_object_get_int64(member_value) >= 0 && value >= least && value <= most) return value;
    reject(parser, key);
    return least;
}

static size_t length_of(json_object *list)
{
    return list ? json_object_array_length(list) : 0;
}

const char *rks_pv3d_text(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

static void *allocate(struct parser *parser, size_t count, size_t size)
{
    void *items = rks_arena_alloc(&parser->file->arena, count + 1, size);
    parser->is_out_of_memory |= !items;
    return items;
}

static uint8_t width_named(struct parser *parser, const char *type)
{
    static const char *const names[] = {"u8", "u16", "u32", "u64"};
    for (unsigned i = 0; i < RKS_COUNT(names); i++)
        if (strcmp(type, names[i]) == 0) return (uint8_t)(1U << i);
    reject(parser, "dtype");
    return 1;
}

static bool make_columns(struct parser *parser, rks_pv3d_section *section, size_t count)
{
    if (count > MOST_COLUMNS) reject(parser, "columns");
    return count <= MOST_COLUMNS &&
           (section->columns = allocate(parser, count, sizeof *section->columns));
}

static void add_columns(struct parser *parser, json_object *list, rks_pv3d_section *section)
{
    for (size_t c = 0; c < length_of(list); c++) {
        json_object *object = json_object_array_get_idx(list, c);
        const char *encoding = rks_pv3d_text(object, "encoding");
        rks_pv3d_column column = {.name = rks_pv3d_text(object, "name"),
                                  .width = width_named(parser, rks_pv3d_text(object, "dtype"))};
        if (strcmp(encoding, "signed") == 0) column.encoding = RKS_PV3D_SIGNED;
        if (strcmp(encoding, "double") == 0) column.encoding = RKS_PV3D_DOUBLE;
        if (json_object_get_boolean(json_object_object_get(object, "constant"))) column.width = 0;
        section->columns[section->column_count++] = column;
    }
}

static bool starts_with_core(const rks_pv3d_section *section, uint32_t first)
{
    static const char *const core[] = {"starts", "ends", "regions", "depth", "flags"};
    if (section->column_count < first + RKS_PV3D_CORE_COLUMNS) return false;
    for (uint32_t c = 0; c < RKS_PV3D_CORE_COLUMNS; c++) {
        const rks_pv3d_column *column = &section->columns[first + c];
        if (!column->width || strcmp(column->name, core[c]) != 0) return false;
    }
    return true;
}

static void parse_long_table(struct parser *parser, json_object *object, rks_pv3d_level *level)
{
    rks_pv3d_section *table = &level->long_table;
    json_object *list = member(parser, object, "columns", json_type_array);
    level->long_at = number(parser, object, "byte_offset", 0, INT64_MAX);
    table->rows = number(parser, object, "count", 0, UINT32_MAX);
    if (!make_columns(parser, table, length_of(list))) return;
    for (size_t c = 0; c < length_of(list); c++) {
        json_object *item = json_object_array_get_idx(list, c);
        const char *text =
            json_object_is_type(item, json_type_string) ? json_object_get_string(item) : "";
        size_t length = strcspn(text, ":");
        const char *name = rks_arena_text(&parser->file->arena, text, length);
        parser->is_out_of_memory |= !name;
        table->columns[table->column_count++] = (rks_pv3d_column){
            .name = name ? name : "", .width = width_named(parser, text + length + !!text[length])};
    }
    if (!starts_with_core(table, 1) || strcmp(table->columns[0].name, "rank") != 0 ||
        level->long_at % 8)
        reject(parser, "long_intervals");
}

static void parse_sections(struct parser *parser, json_object *object, rks_pv3d_level *level)
{
    json_object *columns = member(parser, object, "block_columns", json_type_array);
    json_object *counters = member(parser, object, "papi_columns", json_type_array);
    json_object *points = member(parser, object, "other_events", json_type_array);
    if (length_of(points) >= RKS_PV3D_MOST_SECTIONS) reject(parser, "other_events");
    if (parser->bad_key) return;
    level->section_count = 1 + (uint32_t)length_of(points);
    rks_pv3d_section *calls = allocate(parser, level->section_count, sizeof *calls);
    level->sections = calls;
    if (!calls || !make_columns(parser, calls, length_of(columns) + length_of(counters))) return;
    calls->rows = number(parser, object, "n_rows", 0, INT64_MAX);
    add_columns(parser, columns, calls);
    level->interval_columns = calls->column_count;
    if (!starts_with_core(calls, 0)) reject(parser, "block_columns");
    add_columns(parser, counters, calls);
    for (uint32_t s = 1; s < level->section_count; s++) {
        json_object *item = json_object_array_get_idx(points, s - 1);
        rks_pv3d_section *section = &level->sections[s];
        section->name = rks_pv3d_text(item, "name");
        section->rows = number(parser, item, "count", 0, INT64_MAX);
        columns = member(parser, item, "columns", json_type_array);
        if (!make_columns(parser, section, length_of(columns))) return;
        add_columns(parser, columns, section);
        if (section->column_count == 0 || !section->columns[0].width) reject(parser, "columns");
    }
}

static void parse_level(struct parser *parser, json_object *object, rks_pv3d_level *level)
{
    /* So that no time in ticks overflows. */
    const uint64_t longest = INT64_MAX;
    json_object *directory = member(parser, object, "directory", json_type_object);
    level->number = number(parser, object, "level", 0, UINT32_MAX);
    level->quant = number(parser, object, "quant", 1, UINT32_MAX);
    level->block_length = number(parser, object, "block_len_q", 1, longest / level->quant);
    level->block_count = number(parser, object, "n_blocks", 1,
                                RKS_MIN(longest / level->quant / level->block_length, UINT32_MAX));
    number(parser, directory, "n_blocks", level->block_count, level->block_count);
    level->entry_size = number(parser, directory, "row_bytes", sizeof(rks_pv3d_entry), UINT16_MAX);
    level->directory_at = number(parser, directory, "byte_offset", 0, INT64_MAX);
    level->blocks_at = number(parser, object, "blocks_byte_offset", 0, INT64_MAX);
    level->first_q = number(parser, object, "t0_q", 0, longest / level->quant);
    level->last_q = number(parser, object, "t1_q", 0, longest / level->quant);
    level->source_calls = number(parser, object, "n_source", 0, INT64_MAX);
    level->dropped = number(parser, object, "dropped", 0, level->source_calls);
    level->duplicated = number(parser, object, "duplicated", 0, INT64_MAX);
    parse_long_table(parser, member(parser, object, "long_intervals", json_type_object), level);
    parse_sections(parser, object, level);
}

static rks_status parse_header(rks_pv3d_file *file, rks_error *err)
{
    struct parser parser = {.file = file};
    json_object *clock = member(&parser, file->header, "clock", json_type_object);
    file->ticks_per_second = number(&parser, clock, "timer_resolution", 1, UINT64_MAX);
    file->origin = number(&parser, clock, "global_offset", 0, UINT64_MAX);
    file->length = number(&parser, clock, "trace_length", 0, UINT64_MAX);
    file->is_incomplete =
        json_object_get_boolean(json_object_object_get(file->header, "incomplete"));
    file->locations = member(&parser, file->header, "locations", json_type_array);
    size_t ranks = length_of(file->locations);
    file->body.ranks = number(&parser, file->header, "n_ranks", ranks, ranks);
    file->regions = member(&parser, file->header, "regions", json_type_array);
    for (size_t r = 0; r < length_of(file->regions); r++)
        if (!json_object_is_type(json_object_array_get_idx(file->regions, r), json_type_string))
            reject(&parser, "regions");
    json_object *levels = member(&parser, file->header, "levels", json_type_array);
    file->level_count = length_of(levels);
    if (file->level_count == 0 || file->level_count > MOST_LEVELS) reject(&parser, "levels");
    if (!parser.bad_key) file->levels = allocate(&parser, file->level_count, sizeof *file->levels);
    for (size_t l = 0; file->levels && l < file->level_count; l++)
        parse_level(&parser, json_object_array_get_idx(levels, l), &file->levels[l]);
    if (parser.is_out_of_memory) return rks_fail_memory(err);
    if (!parser.bad_key) return RKS_OK;
    return rks_pv3d_fail(&file->body, err, "its header has no valid \"%s\"", parser.bad_key);
}

static rks_status read_json(rks_pv3d_file *file, size_t size, rks_error *err)
{
    char *text = malloc(size + 1);
    json_tokener *tokener = json_tokener_new();
    rks_status st = text && tokener ? rks_file_read_at(file->body.fd, file->body.name,
                                                       sizeof(rks_pv3d_prefix), text, size, err)
                                    : rks_fail_memory(err);
    if (st == RKS_OK) {
        text[size] = '\0';
        json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
        file->header = json_tokener_parse_ex(tokener, text, (int)size + 1);
        if (!json_object_is_type(file->header, json_type_object) ||
            json_tokener_get_parse_end(tokener) < size)
            st = rks_pv3d_fail(&file->body, err, "its header is not JSON");
    }
    if (tokener) json_tokener_free(tokener);
    free(text);
    return st;
}

static rks_status check_extent(const rks_pv3d_body *body, const rks_pv3d_level *level,
                               rks_error *err)
{
    const rks_pv3d_section *table = &level->long_table;
    if (level->blocks_at > body->size ||
        level->directory_at + level->block_count * level->entry_size > body->size ||
        rks_pv3d_columns_end(level->long_at, table->columns, table->column_count, table->rows) >
            body->size)
        return rks_pv3d_fail(body, err, "it is cut short");
    rks_pv3d_entry last;
    return rks_pv3d_read_entry(body, level, level->block_count - 1, &last, err);
}

static rks_status load(rks_pv3d_file *file, const char *path, uint64_t end, rks_error *err)
{
    rks_pv3d_body *body = &file->body;
    if (!(body->name = rks_arena_text(&file->arena, path, strlen(path))))
        return rks_fail_memory(err);
    RKS_TRY(rks_file_open(path, &body->fd, &body->size, err));
    if (end) body->size = RKS_MIN(body->size, end);
    rks_pv3d_prefix prefix;
    RKS_TRY(rks_pv3d_read(body, 0, &prefix, sizeof prefix, err));
    if (memcmp(prefix.magic, RKS_PV3D_MAGIC, sizeof prefix.magic) != 0)
        return rks_fail(err, RKS_ERR_FORMAT, "%s is not a binary PV3D file", path);
    if (prefix.version != RKS_PV3D_VERSION)
        return rks_fail(err, RKS_ERR_FORMAT,
                        "%s is PV3D version %u, and only %d can be read; convert the trace again",
                        path, prefix.version, RKS_PV3D_VERSION);
    file->header_end = sizeof prefix + (uint64_t)prefix.header_size;
    if (prefix.body_at < file->header_end || prefix.body_at % 8)
        return rks_pv3d_fail(body, err, "its body does not follow its header");
    if (prefix.body_at > body->size) return rks_pv3d_fail(body, err, "it is cut short");
    if (prefix.header_size > MOST_HEADER_BYTES)
        return rks_fail(err, RKS_ERR_LIMIT, "%s: its header is larger than 256 MiB", path);
    body->at = prefix.body_at;
    body->size -= prefix.body_at;
    RKS_TRY(read_json(file, prefix.header_size, err));
    RKS_TRY(parse_header(file, err));
    for (size_t l = 0; l < file->level_count; l++)
        RKS_TRY(check_extent(body, &file->levels[l], err));
    return RKS_OK;
}

rks_status rks_pv3d_open(const char *path, uint64_t end, rks_pv3d_file **out, rks_error *err)
{
    rks_pv3d_file *file = *out = calloc(1, sizeof *file);
    if (!file) return rks_fail_memory(err);
    file->body.fd = -1;
    rks_status st = load(file, path, end, err);
    if (st == RKS_OK) return st;
    rks_pv3d_close(file);
    *out = NULL;
    return st;
}

void rks_pv3d_close(rks_pv3d_file *file)
{
    if (!file) return;
    if (file->body.fd >= 0) close(file->body.fd);
    json_object_put(file->header);
    rks_arena_release(&file->arena);
    free(file);
}
