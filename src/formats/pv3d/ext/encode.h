/* Builds columns and tables. A failed allocation is remembered and reported by the seal. */
#ifndef RKS_FORMATS_PV3D_EXT_ENCODE_H
#define RKS_FORMATS_PV3D_EXT_ENCODE_H

#include "base/array.h"
#include "base/error.h"
#include "base/varint.h"
#include "formats/pv3d/ext/format.h"

/* A column that is coded as it grows. Starts as {0} or with `type` and `coding` set. */
typedef struct rks_ext_column {
    uint8_t *at;
    uint8_t *end;
    uint64_t previous;
    uint32_t count;
    uint32_t zeros; /* of the run that is not written yet */
    uint8_t *bytes;
    uint8_t type;
    uint8_t coding;
    bool failed;
} rks_ext_column;

bool rks_ext_column_grow(rks_ext_column *column, size_t size);
void rks_ext_column_release(rks_ext_column *column);

static inline bool rks_ext_column_room(rks_ext_column *column, size_t size)
{
    return __builtin_expect((uintptr_t)column->end - (uintptr_t)column->at >= size, 1) ||
           rks_ext_column_grow(column, size);
}

static inline uint8_t *rks_ext_code_after_zeros(uint8_t *at, uint64_t zeros, uint64_t code)
{
    if (zeros) {
        *at = 0;
        at = rks_varint_put_small(at + 1, zeros - 1);
    }
    return rks_varint_put_small(at, code);
}

/* The next three are for hot loops that know the coding. Here the caller has applied any zigzag. */
static inline void rks_ext_put_plain(rks_ext_column *column, uint64_t code)
{
    if (!rks_ext_column_room(column, RKS_VARINT_MAX)) return;
    column->count++;
    column->at = rks_varint_put(column->at, code);
}

static inline void rks_ext_put_runs(rks_ext_column *column, uint64_t code)
{
    column->count++;
    if (code == 0) {
        column->zeros++;
        return;
    }
    if (!rks_ext_column_room(column, (size_t)2 * RKS_VARINT_MAX)) return;
    column->at = rks_ext_code_after_zeros(column->at, column->zeros, code);
    column->zeros = 0;
}

static inline void rks_ext_put_delta_runs(rks_ext_column *column, uint64_t value)
{
    uint64_t change = value - column->previous;
    column->previous = value;
    rks_ext_put_runs(column, rks_zigzag(change));
}

/* Adds `value` at `index` of a column of delta and runs; values that were skipped since the last
 * call repeat the one before. So a repeat costs only a comparison. End with rks_ext_repeat_until().
 */
static inline void rks_ext_put_change(rks_ext_column *column, uint32_t index, uint64_t value)
{
    uint64_t change = value - column->previous;
    if (change == 0 || !rks_ext_column_room(column, (size_t)2 * RKS_VARINT_MAX)) return;
    uint32_t zeros = index - column->count;
    column->previous = value;
    column->count = index + 1;
    column->at = rks_ext_code_after_zeros(column->at, zeros, rks_zigzag(change));
}

static inline void rks_ext_repeat_until(rks_ext_column *column, uint32_t count)
{
    column->zeros = count - column->count;
    column->count = count;
}

/* Adds `count` values that are coded already. */
void rks_ext_put_coded(rks_ext_column *column, const uint8_t *begin, const uint8_t *end,
                       size_t count);
/* A number, or the bits of a double, in the column's own type and coding. */
void rks_ext_put(rks_ext_column *column, uint64_t value);

/* Starts as {0}, and can be filled again after each seal. */
typedef struct rks_ext_table {
    RKS_ARRAY(uint8_t) bytes;
    rks_ext_column scratch;
    bool failed;
} rks_ext_table;

/* Moves a column's values into the table, unless it has none. The column keeps its memory. */
void rks_ext_add(rks_ext_table *table, const char *name, rks_ext_column *column);
/* Adds `count` values that lie `stride` apart, in the coding that suits them. */
void rks_ext_add_numbers(rks_ext_table *table, const char *name, rks_ext_type type,
                         const uint64_t *values, size_t count, size_t stride);
void rks_ext_add_number(rks_ext_table *table, const char *name, rks_ext_type type, uint64_t value);
void rks_ext_add_text(rks_ext_table *table, const char *name, const void *text, size_t length);

/* Completes the table. `*bytes` stays valid until the next column is added. */
rks_status rks_ext_seal(rks_ext_table *table, const uint8_t **bytes, size_t *size, rks_error *err);
void rks_ext_table_release(rks_ext_table *table);

/* Records of up to RKS_EXT_SHEET_WIDTH fields, one column each, for tables off the hot path. */
enum { RKS_EXT_SHEET_WIDTH = 16 };

typedef struct rks_ext_heading {
    const char *name;
    rks_ext_type type;
} rks_ext_heading;

typedef union rks_ext_cell {
    uint64_t number;
    double real;
    const char *text;
} rks_ext_cell;

typedef struct rks_ext_sheet {
    const rks_ext_heading *headings; /* ends with {0} */
    rks_ext_column columns[RKS_EXT_SHEET_WIDTH];
} rks_ext_sheet;

void rks_ext_sheet_put(rks_ext_sheet *sheet, const rks_ext_cell *record);
void rks_ext_add_sheet(rks_ext_table *table, rks_ext_sheet *sheet);
void rks_ext_sheet_release(rks_ext_sheet *sheet);

#endif
