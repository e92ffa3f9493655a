/* Reads the columns of a table whose bytes are not trusted. */
#ifndef RKS_FORMATS_PV3D_EXT_DECODE_H
#define RKS_FORMATS_PV3D_EXT_DECODE_H

#include "base/array.h"
#include "base/error.h"
#include "base/varint.h"
#include "formats/pv3d/ext/format.h"

/* A position in a column. {0} is an absent column, which reads as zeros. */
typedef struct rks_ext_values {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t left;
    uint64_t previous;
    uint64_t zeros;
    uint8_t type;
    uint8_t coding;
} rks_ext_values;

typedef struct rks_ext_found {
    const char *name; /* not terminated */
    size_t name_length;
    rks_ext_values values;
} rks_ext_found;

/* One table in memory. Starts as {0} and can be loaded many times. */
typedef struct rks_ext_tile {
    RKS_ARRAY(uint8_t) bytes;
    RKS_ARRAY(rks_ext_found) columns;
} rks_ext_tile;

/* Reads the table at `offset` and checks its size, checksum and column heads. */
rks_status rks_ext_tile_load(rks_ext_tile *tile, int fd, const char *path, uint64_t offset,
                             uint64_t size, rks_error *err);
void rks_ext_tile_release(rks_ext_tile *tile);

rks_ext_values rks_ext_find(const rks_ext_tile *tile, const char *name);
/* The first value of a column. */
uint64_t rks_ext_scalar(const rks_ext_tile *tile, const char *name);
/* Whether each column's data holds exactly the values that it claims. */
bool rks_ext_tile_is_sound(const rks_ext_tile *tile);

/* The next number, or the bits of the next double. A tile has spare bytes after its end, so data
 * that stops inside a value gives a wrong value but no wrong access. */
static inline __attribute__((always_inline)) uint64_t rks_ext_next(rks_ext_values *values)
{
    if (values->left == 0) return 0;
    values->left--;
    uint64_t code = 0;
    if (values->zeros) {
        values->zeros--;
    } else if (values->at >= values->end) {
        values->left = 0;
    } else if (values->type == RKS_EXT_DOUBLE) {
        memcpy(&code, values->at, sizeof code);
        values->at += sizeof code;
    } else {
        code = rks_varint_take_small(&values->at);
        if ((values->coding & RKS_EXT_RUNS) && code == 0)
            values->zeros = rks_varint_take_small(&values->at);
    }
    if (values->coding & RKS_EXT_DELTA) return values->previous += rks_unzigzag(code);
    return values->type == RKS_EXT_SIGNED ? rks_unzigzag(code) : code;
}

/* The next `count` numbers. */
void rks_ext_next_many(rks_ext_values *values, uint64_t *numbers, size_t count);
/* The next text, which is not terminated. */
const char *rks_ext_next_text(rks_ext_values *values, size_t *length);

#endif
