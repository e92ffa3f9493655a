#include "written.h"

#include "formats/pv3d/convert.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static rks_pv3d_file *open_file;
static RKS_ARRAY(uint64_t) values;

const rks_pv3d_file *written(paper *p, const char *options)
{
    const char *path = test_path("written.pv3dbin");
    rks_context *ctx = test_context(test_format("plain %s", options));
    rks_trace *trace = paper_trace(p, ctx);
    assert_ok(rks_pv3d_convert(ctx, trace, path, NULL, &test_err));
    rks_trace_close(trace);
    rks_pv3d_close(open_file);
    assert_ok(rks_pv3d_open(path, 0, &open_file, &test_err));
    assert_ok(rks_pv3d_check(ctx, open_file, &test_err));
    return open_file;
}

static void add_ranks(const rks_pv3d_body *body, const rks_pv3d_part *part, uint64_t *ranks)
{
    for (uint64_t rank = 0; rank < body->ranks; rank++) {
        uint64_t range[2];
        assert_ok(rks_pv3d_read_offsets(body, part, rank, 2, range, &test_err));
        for (uint64_t row = range[0]; row < range[1]; row++)
            ranks[row] = rank;
    }
}

static void add_part(const rks_pv3d_body *body, const rks_pv3d_part *part, uint64_t block,
                     const char *name)
{
    if (part->rows == 0) return;
    assert_true(rks_array_reserve(&values, part->rows));
    uint64_t *to = values.items + values.count;
    values.count += part->rows;
    for (uint32_t c = 0; c < part->section->column_count; c++) {
        if (strcmp(part->section->columns[c].name, name) != 0) continue;
        assert_ok(rks_pv3d_read_column(body, part, c, 0, part->rows, to, &test_err));
        return;
    }
    if (strcmp(name, "rank") == 0) {
        add_ranks(body, part, to);
        return;
    }
    assert_string_equal(name, "block");
    for (uint64_t row = 0; row < part->rows; row++)
        to[row] = block;
}

column written_column(const rks_pv3d_file *file, const char *name)
{
    const rks_pv3d_level *level = file->levels;
    const char *dot = strchr(name, '.');
    uint32_t section = dot ? 1 : 0;
    for (; dot && section < level->section_count; section++)
        if (strcmp(level->sections[section].name, test_format("%.*s", (int)(dot - name), name)) ==
            0)
            break;
    assert_true(section < level->section_count);
    values.count = 0;
    for (uint64_t index = 0; index < level->block_count; index++) {
        rks_pv3d_block block;
        assert_ok(rks_pv3d_find_block(&file->body, level, index, &block, &test_err));
        add_part(&file->body, &block.parts[section], index, dot ? dot + 1 : name);
    }
    rks_pv3d_part table = rks_pv3d_long_part(level);
    if (!dot) add_part(&file->body, &table, 0, name);
    return (column){values.items, values.count};
}

const char *written_values(const rks_pv3d_file *file, const char *name)
{
    column all = written_column(file, name);
    const char *text = "";
    for (size_t i = 0; i < all.count; i++)
        text = test_format("%s%s%" PRIu64, text, i ? " " : "", all.values[i]);
    return text;
}

const char *written_json(const rks_pv3d_file *file, const char *pointer)
{
    json_object *value = NULL;
    if (json_pointer_get(file->header, pointer, &value) != 0) value = NULL;
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
}
