/* The numbers and names of docs/pv3d-extensions.md that the writer and the reader share. */
#ifndef RKS_FORMATS_PV3D_EXT_FORMAT_H
#define RKS_FORMATS_PV3D_EXT_FORMAT_H

#include <rankscope/core.h>

#define RKS_EXT_MAGIC "PV3DEXT1"

enum {
    RKS_EXT_VERSION = 1,
    RKS_EXT_TABLE_HEAD = 8,
    RKS_EXT_MAX_TABLE = 1 << 30,
    RKS_EXT_QUANTILES = 33,
};

typedef struct rks_ext_footer {
    uint64_t start;
    uint64_t directory;
    uint32_t version;
    uint32_t checksum;
    char magic[8];
} rks_ext_footer;

typedef enum rks_ext_type {
    RKS_EXT_UNSIGNED,
    RKS_EXT_SIGNED,
    RKS_EXT_DOUBLE,
    RKS_EXT_TEXT,
} rks_ext_type;

enum { RKS_EXT_PLAIN = 0, RKS_EXT_DELTA = 1, RKS_EXT_RUNS = 2, RKS_EXT_DELTA_RUNS = 3 };

/* The times and rows, or the items of a list, that a tile covers. */
typedef struct rks_ext_box {
    uint64_t begin;
    uint64_t length;
    uint32_t first;
    uint32_t count;
} rks_ext_box;

static inline uint64_t rks_zigzag(uint64_t value)
{
    return (value << 1) ^ (0 - (value >> 63));
}

static inline uint64_t rks_unzigzag(uint64_t code)
{
    return (code >> 1) ^ (0 - (code & 1));
}

#endif
