#include "formats/pv3d/ext/encode.h"

#include "base/clones.h"
#include <libdeflate.h>
#include <stdlib.h>

bool rks_ext_column_grow(rks_ext_column *column, size_t size)
{
    size_t used = (uintptr_t)column->at - (uintptr_t)column->bytes;
    size_t capacity = RKS_MAX(used * 2, used + size + 32);
    uint8_t *bytes = column->failed ? NULL : realloc(column->bytes, capacity);
    if (!bytes) {
        column->failed = true;
        return false;
    }
    column->bytes = bytes;
    column->at = bytes + used;
    column->end = bytes + capacity;
    return true;
}

void rks_ext_column_release(rks_ext_column *column)
{
    free(column->bytes);
    *column = (rks_ext_column){.type = column->type, .coding = column->coding};
}

static void put_bytes(rks_ext_column *column, const void *bytes, size_t size)
{
    if (size == 0 || !rks_ext_column_room(column, size)) return;
    memcpy(column->at, bytes, size);
    column->at += size;
}

void rks_ext_put_coded(rks_ext_column *column, const uint8_t *begin, const uint8_t *end,
                       size_t count)
{
    put_bytes(column, begin, (size_t)(end - begin));
    column->count += (uint32_t)count;
}

void rks_ext_put(rks_ext_column *column, uint64_t value)
{
    if (column->type == RKS_EXT_DOUBLE) {
        put_bytes(column, &value, sizeof value);
        column->count++;
        return;
    }
    uint64_t code = value;
    if (column->coding & RKS_EXT_DELTA)
        code = rks_zigzag(value - column->previous);
    else if (column->type == RKS_EXT_SIGNED)
        code = rks_zigzag(value);
    column->previous = value;
    if (column->coding & RKS_EXT_RUNS)
        rks_ext_put_runs(column, code);
    else
        rks_ext_put_plain(column, code);
}

/* NULL is the empty text. */
static void put_text(rks_ext_column *column, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    rks_ext_put_plain(column, length);
    put_bytes(column, text, length);
}

static void end_zero_run(rks_ext_column *column)
{
    if (!column->zeros || !rks_ext_column_room(column, 1 + RKS_VARINT_MAX)) return;
    *column->at = 0;
    column->at = rks_varint_put(column->at + 1, column->zeros - 1);
}

void rks_ext_add(rks_ext_table *table, const char *name, rks_ext_column *column)
{
    end_zero_run(column);
    size_t size = (uintptr_t)column->at - (uintptr_t)column->bytes;
    size_t name_length = strlen(name);
    size_t most = RKS_EXT_TABLE_HEAD + 3 + name_length + (size_t)2 * RKS_VARINT_MAX + size;
    if (column->failed || !rks_array_reserve(&table->bytes, most)) {
        table->failed = true;
    } else if (column->count > 0) {
        uint8_t *at = table->bytes.items + RKS_MAX(table->bytes.count, RKS_EXT_TABLE_HEAD);
        *at++ = (uint8_t)name_length;
        at = mempcpy(at, name, name_length);
        *at++ = column->type;
        *at++ = column->coding;
        at = rks_varint_put(rks_varint_put(at, column->count), size);
        at = mempcpy(at, column->bytes, size);
        table->bytes.count = (size_t)(at - table->bytes.items);
    }
    column->at = column->bytes;
    column->previous = column->count = column->zeros = 0;
}

static unsigned coded_bits(uint64_t code)
{
    return code ? 72U - (unsigned)__builtin_clzll(code) : 0;
}

/* Judges by a few neighbouring pairs, spread over the column. */
static uint8_t choose_coding(rks_ext_type type, const uint64_t *values, size_t count, size_t stride)
{
    if (type == RKS_EXT_DOUBLE) return RKS_EXT_PLAIN;
    size_t bits[2] = {0};
    size_t zeros[2] = {0};
    size_t pairs = 0;
    for (size_t i = 1; i < count; i += (count / 128) | 1, pairs++) {
        uint64_t value = values[i * stride];
        uint64_t codes[2] = {type == RKS_EXT_SIGNED ? rks_zigzag(value) : value,
                             rks_zigzag(value - values[(i - 1) * stride])};
        for (int delta = 0; delta < 2; delta++) {
            bits[delta] += coded_bits(codes[delta]);
            zeros[delta] += codes[delta] == 0;
        }
    }
    int delta = bits[1] < bits[0] - bits[0] / 8;
    return (uint8_t)(delta | (zeros[delta] * 4 > pairs * 3 ? RKS_EXT_RUNS : 0));
}

static inline __attribute__((always_inline)) uint8_t *code_numbers(uint8_t *at,
                                                                   const uint64_t *values,
                                                                   size_t count, size_t stride,
                                                                   bool zigzag, unsigned coding)
{
    uint64_t previous = 0;
    uint64_t zeros = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = values[i * stride] - previous;
        if (coding & RKS_EXT_DELTA) previous += code;
        if (zigzag) code = rks_zigzag(code);
        if ((coding & RKS_EXT_RUNS) && code == 0) {
            zeros++;
            continue;
        }
        if (zeros) at = rks_varint_put(rks_varint_put_small(at, 0), zeros - 1);
        zeros = 0;
        at = rks_varint_put(at, code);
    }
    return zeros ? rks_varint_put(rks_varint_put_small(at, 0), zeros - 1) : at;
}

RKS_CLONED void rks_ext_add_numbers(rks_ext_table *table, const char *name, rks_ext_type type,
                                    const uint64_t *values, size_t count, size_t stride)
{
    rks_ext_column *column = &table->scratch;
    column->type = (uint8_t)type;
    column->coding = choose_coding(type, values, count, stride);
    if (type == RKS_EXT_DOUBLE) {
        for (size_t i = 0; i < count; i++)
            rks_ext_put(column, values[i * stride]);
    } else if (rks_ext_column_room(column, (count + 1) * RKS_VARINT_MAX)) {
        bool zigzag = type == RKS_EXT_SIGNED;
        uint8_t *at = column->at;
        if (column->coding == RKS_EXT_DELTA_RUNS)
            at = code_numbers(at, values, count, stride, true, RKS_EXT_DELTA_RUNS);
        else if (column->coding == RKS_EXT_DELTA)
            at = code_numbers(at, values, count, stride, true, RKS_EXT_DELTA);
        else if (column->coding == RKS_EXT_RUNS)
            at = code_numbers(at, values, count, stride, zigzag, RKS_EXT_RUNS);
        else
            at = code_numbers(at, values, count, stride, zigzag, RKS_EXT_PLAIN);
        column->at = at;
        column->count = (uint32_t)count;
    }
    rks_ext_add(table, name, column);
}

void rks_ext_add_number(rks_ext_table *table, const char *name, rks_ext_type type, uint64_t value)
{
    rks_ext_add_numbers(table, name, type, &value, 1, 1);
}

void rks_ext_add_text(rks_ext_table *table, const char *name, const void *text, size_t length)
{
    table->scratch.type = RKS_EXT_TEXT;
    table->scratch.coding = RKS_EXT_PLAIN;
    rks_ext_put_plain(&table->scratch, length);
    put_bytes(&table->scratch, text, length);
    rks_ext_add(table, name, &table->scratch);
}

rks_status rks_ext_seal(rks_ext_table *table, const uint8_t **bytes, size_t *size, rks_error *err)
{
    *size = RKS_MAX(table->bytes.count, RKS_EXT_TABLE_HEAD);
    table->bytes.count = 0;
    if (table->failed || !rks_array_reserve(&table->bytes, RKS_EXT_TABLE_HEAD))
        return rks_fail_memory(err);
    if (*size > RKS_EXT_MAX_TABLE)
        return rks_fail(err, RKS_ERR_LIMIT,
                        "one moment of the trace holds over 1 GiB; convert it with --plain");
    uint8_t *start = table->bytes.items;
    uint32_t head[2] = {(uint32_t)*size, libdeflate_crc32(0, start + RKS_EXT_TABLE_HEAD,
                                                          *size - RKS_EXT_TABLE_HEAD)};
    memcpy(start, head, sizeof head);
    *bytes = start;
    return RKS_OK;
}

void rks_ext_table_release(rks_ext_table *table)
{
    free(table->bytes.items);
    rks_ext_column_release(&table->scratch);
    *table = (rks_ext_table){0};
}

void rks_ext_sheet_put(rks_ext_sheet *sheet, const rks_ext_cell *record)
{
    for (size_t i = 0; sheet->headings[i].name; i++) {
        rks_ext_column *column = &sheet->columns[i];
        column->type = (uint8_t)sheet->headings[i].type;
        column->coding = column->type <= RKS_EXT_SIGNED ? RKS_EXT_DELTA_RUNS : RKS_EXT_PLAIN;
        if (column->type == RKS_EXT_TEXT)
            put_text(column, record[i].text);
        else
            rks_ext_put(column, record[i].number);
    }
}

void rks_ext_add_sheet(rks_ext_table *table, rks_ext_sheet *sheet)
{
    for (size_t i = 0; sheet->headings[i].name; i++)
        rks_ext_add(table, sheet->headings[i].name, &sheet->columns[i]);
}

void rks_ext_sheet_release(rks_ext_sheet *sheet)
{
    for (size_t i = 0; i < RKS_EXT_SHEET_WIDTH; i++)
        rks_ext_column_release(&sheet->columns[i]);
}
