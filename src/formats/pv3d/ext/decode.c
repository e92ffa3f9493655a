#include "formats/pv3d/ext/decode.h"

#include "base/file.h"
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>

enum { SPARE_BYTES = 32, MAX_COLUMNS = 1 << 20 };

static uint64_t take_varint(rks_cursor *in)
{
    const uint8_t *after = in->at;
    uint64_t value = rks_varint_take(&after);
    rks_cursor_take(in, (uint64_t)(after - in->at));
    return value;
}

static bool take_column(rks_cursor *in, rks_ext_found *column)
{
    rks_ext_values *values = &column->values;
    *column = (rks_ext_found){.name_length = rks_cursor_uint(in, 1)};
    column->name = (const char *)rks_cursor_take(in, column->name_length);
    values->type = (uint8_t)rks_cursor_uint(in, 1);
    values->coding = (uint8_t)rks_cursor_uint(in, 1);
    values->left = take_varint(in);
    values->at = rks_cursor_take(in, take_varint(in));
    values->end = in->at;
    return !in->overrun;
}

static bool is_known(const rks_ext_values *values)
{
    return values->type <= RKS_EXT_SIGNED ? values->coding <= RKS_EXT_DELTA_RUNS
                                          : values->type <= RKS_EXT_TEXT && values->coding == 0;
}

static rks_status fail_table(const char *path, uint64_t offset, const char *fault, rks_error *err)
{
    return rks_fail(err, RKS_ERR_FORMAT,
                    "%s is damaged: the section at byte %" PRIu64 " %s; convert the input again",
                    path, offset, fault);
}

rks_status rks_ext_tile_load(rks_ext_tile *tile, int fd, const char *path, uint64_t offset,
                             uint64_t size, rks_error *err)
{
    tile->bytes.count = tile->columns.count = 0;
    if (size < RKS_EXT_TABLE_HEAD || size > RKS_EXT_MAX_TABLE)
        return fail_table(path, offset, "has an impossible size", err);
    if (!rks_array_reserve(&tile->bytes, size + SPARE_BYTES)) return rks_fail_memory(err);
    RKS_TRY(rks_file_read_at(fd, path, offset, tile->bytes.items, size, err));
    memset(tile->bytes.items + size, 0, SPARE_BYTES);
    tile->bytes.count = size;

    rks_cursor in = rks_cursor_over(tile->bytes.items, size);
    uint64_t stated_size = rks_cursor_uint(&in, 4);
    uint64_t checksum = rks_cursor_uint(&in, 4);
    if (stated_size != size || checksum != libdeflate_crc32(0, in.at, rks_cursor_left(&in)))
        return fail_table(path, offset, "fails its checksum", err);
    while (rks_cursor_left(&in) > 0) {
        rks_ext_found column;
        if (!take_column(&in, &column) || tile->columns.count == MAX_COLUMNS)
            return fail_table(path, offset, "has a broken column", err);
        if (is_known(&column.values) && !rks_array_push(&tile->columns, column))
            return rks_fail_memory(err);
    }
    return RKS_OK;
}

void rks_ext_tile_release(rks_ext_tile *tile)
{
    free(tile->bytes.items);
    free(tile->columns.items);
    *tile = (rks_ext_tile){0};
}

rks_ext_values rks_ext_find(const rks_ext_tile *tile, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < tile->columns.count; i++) {
        const rks_ext_found *column = &tile->columns.items[i];
        if (column->name_length == length && memcmp(column->name, name, length) == 0)
            return column->values;
    }
    return (rks_ext_values){0};
}

uint64_t rks_ext_scalar(const rks_ext_tile *tile, const char *name)
{
    rks_ext_values values = rks_ext_find(tile, name);
    return rks_ext_next(&values);
}

static bool column_is_sound(const rks_ext_values *values)
{
    rks_cursor in = {.at = values->at, .end = values->end};
    uint64_t count = 0;
    while (rks_cursor_left(&in) > 0) {
        count++;
        if (values->type == RKS_EXT_DOUBLE)
            rks_cursor_take(&in, sizeof(double));
        else if (values->type == RKS_EXT_TEXT)
            rks_cursor_take(&in, take_varint(&in));
        else if (take_varint(&in) == 0 && (values->coding & RKS_EXT_RUNS))
            count += take_varint(&in);
    }
    return !in.overrun && count == values->left;
}

bool rks_ext_tile_is_sound(const rks_ext_tile *tile)
{
    for (size_t i = 0; i < tile->columns.count; i++)
        if (!column_is_sound(&tile->columns.items[i].values)) return false;
    return true;
}

void rks_ext_next_many(rks_ext_values *values, uint64_t *numbers, size_t count)
{
    rks_ext_values local = *values;
    size_t done = 0;
    if (local.type == RKS_EXT_UNSIGNED && local.coding == RKS_EXT_PLAIN) {
        for (size_t most = RKS_MIN(count, local.left); done < most && local.at < local.end; done++)
            numbers[done] = rks_varint_take(&local.at);
        local.left -= done;
    }
    while (done < count) {
        uint64_t value = numbers[done++] = rks_ext_next(&local);
        uint64_t repeats = RKS_MIN(RKS_MIN(local.zeros, local.left), count - done);
        local.zeros -= repeats;
        local.left -= repeats;
        while (repeats--)
            numbers[done++] = value;
    }
    *values = local;
}

const char *rks_ext_next_text(rks_ext_values *values, size_t *length)
{
    *length = 0;
    if (values->type != RKS_EXT_TEXT || values->left == 0) return "";
    rks_cursor in = {.at = values->at, .end = values->end};
    uint64_t stated = take_varint(&in);
    const char *text = (const char *)rks_cursor_take(&in, stated);
    values->at = in.at;
    values->left--;
    if (in.overrun) return "";
    *length = stated;
    return text;
}
