#include "formats/darshan/modules.h"

#include "base/array.h"
#include "formats/darshan/autoperf.h"

/* clang-format off */
#define COUNTER(name, rule, since) {#name, sizeof #name - 1, RKS_RULE_##rule, since},
#define UNCOMBINED(text) {text, sizeof(text) - 1, RKS_RULE_FIRST, 1},
#define TABLES(P, X) \
    static const rks_darshan_counter P##_ints[] = {RKS_##P##_INTS(X)}; \
    static const rks_darshan_counter P##_floats[] = {RKS_##P##_FLOATS(X)}
/* clang-format on */

TABLES(POSIX, COUNTER);
TABLES(MPIIO, COUNTER);
TABLES(STDIO, COUNTER);
TABLES(H5F, COUNTER);
TABLES(H5D, COUNTER);
TABLES(PNETCDF_FILE, COUNTER);
TABLES(PNETCDF_VAR, COUNTER);
TABLES(BGQ, COUNTER);
TABLES(MDHIM, COUNTER);
TABLES(DFS, COUNTER);
TABLES(DAOS, COUNTER);
TABLES(APMPI, UNCOMBINED);
static const rks_darshan_counter LUSTRE_ints[] = {RKS_LUSTRE_INTS(COUNTER)};
static const rks_darshan_counter APXC_ints[] = {RKS_APXC_INTS(UNCOMBINED)};

#define TRANSFERS(P)                                                                               \
    .bytes_read = RKS_##P##_BYTES_READ, .bytes_written = RKS_##P##_BYTES_WRITTEN,                  \
    .fastest_rank = RKS_##P##_FASTEST_RANK, .read_time = RKS_##P##_F_READ_TIME,                    \
    .write_time = RKS_##P##_F_WRITE_TIME, .meta_time = RKS_##P##_F_META_TIME,                      \
    .fastest_time = RKS_##P##_F_FASTEST_RANK_TIME
#define SIZES(P, bins, width)                                                                      \
    .size_bins = RKS_##P##_##bins##_0_100, .max_time_size = RKS_##P##_MAX_READ_TIME_SIZE,          \
    .top_accesses = RKS_##P##_ACCESS1_ACCESS, .top_width = (width),                                \
    .max_time = RKS_##P##_F_MAX_READ_TIME
#define NO_OFFSETS .max_byte_read = -1, .top_strides = -1
#define VARIANCE(P) .variance = RKS_##P##_F_VARIANCE_RANK_TIME

static const rks_darshan_roles POSIX_roles = {
    TRANSFERS(POSIX), SIZES(POSIX, SIZE_READ, 1), VARIANCE(POSIX),
    .max_byte_read = RKS_POSIX_MAX_BYTE_READ, .top_strides = RKS_POSIX_STRIDE1_STRIDE};
static const rks_darshan_roles MPIIO_roles = {TRANSFERS(MPIIO), SIZES(MPIIO, SIZE_READ_AGG, 1),
                                              VARIANCE(MPIIO), NO_OFFSETS};
static const rks_darshan_roles H5D_roles = {TRANSFERS(H5D), SIZES(H5D, SIZE_READ_AGG, 11),
                                            VARIANCE(H5D), NO_OFFSETS};
static const rks_darshan_roles PNETCDF_VAR_roles = {TRANSFERS(PNETCDF_VAR),
                                                    SIZES(PNETCDF_VAR, SIZE_READ_AGG, 11),
                                                    VARIANCE(PNETCDF_VAR), NO_OFFSETS};
static const rks_darshan_roles DFS_roles = {TRANSFERS(DFS), SIZES(DFS, SIZE_READ, 1), NO_OFFSETS,
                                            .variance = -1};
static const rks_darshan_roles DAOS_roles = {TRANSFERS(DAOS), SIZES(DAOS, SIZE_READ, 1), NO_OFFSETS,
                                             .variance = -1};
static const rks_darshan_roles STDIO_roles = {
    TRANSFERS(STDIO),  VARIANCE(STDIO),     .max_byte_read = RKS_STDIO_MAX_BYTE_READ,
    .size_bins = -1,   .max_time_size = -1, .top_accesses = -1,
    .top_strides = -1, .max_time = -1};

#define INTS(P) .ints = P##_ints, .int_count = RKS_COUNT(P##_ints)
#define COUNTERS(P) INTS(P), .floats = P##_floats, .float_count = RKS_COUNT(P##_floats)
#define MOVES_DATA(P) COUNTERS(P), .roles = &P##_roles
#define ACCUMULATES(P) MOVES_DATA(P), .accumulates = true

const rks_darshan_layout rks_darshan_layouts[RKS_DARSHAN_MODULE_COUNT] = {
    [RKS_DARSHAN_NULL] = {.name = "NULL"},
    [RKS_DARSHAN_POSIX] = {"POSIX", 4, ACCUMULATES(POSIX)},
    [RKS_DARSHAN_MPIIO] = {"MPI-IO", 3, ACCUMULATES(MPIIO)},
    [RKS_DARSHAN_H5F] = {"H5F", 3, COUNTERS(H5F)},
    [RKS_DARSHAN_H5D] = {"H5D", 2, MOVES_DATA(H5D), .file_id_since = 2},
    [RKS_DARSHAN_PNETCDF_FILE] = {"PNETCDF_FILE", 3, COUNTERS(PNETCDF_FILE)},
    [RKS_DARSHAN_PNETCDF_VAR] = {"PNETCDF_VAR", 1, MOVES_DATA(PNETCDF_VAR), .file_id_since = 1},
    [RKS_DARSHAN_BGQ] = {"BG/Q", 2, COUNTERS(BGQ)},
    [RKS_DARSHAN_LUSTRE] = {"LUSTRE", 2, RKS_SHAPE_LUSTRE, INTS(LUSTRE)},
    [RKS_DARSHAN_STDIO] = {"STDIO", 2, ACCUMULATES(STDIO)},
    [RKS_DARSHAN_DXT_POSIX] = {"DXT_POSIX", 2, RKS_SHAPE_DXT, .host_bytes = 64},
    [RKS_DARSHAN_DXT_MPIIO] = {"DXT_MPIIO", 3, RKS_SHAPE_DXT, .host_bytes = 64},
    [RKS_DARSHAN_MDHIM] = {"MDHIM", 1, COUNTERS(MDHIM)},
    [RKS_DARSHAN_APXC] = {"APXC", 1, RKS_SHAPE_AUTOPERF, INTS(APXC), .list_before = 4,
                          .header_ints = 7},
    [RKS_DARSHAN_APMPI] = {"APMPI", 1, RKS_SHAPE_AUTOPERF, COUNTERS(APMPI), .host_bytes = 128,
                           .header_ints = 2, .header_floats = 2},
    [RKS_DARSHAN_HEATMAP] = {"HEATMAP", 1, .shape = RKS_SHAPE_HEATMAP},
    [RKS_DARSHAN_DFS] = {"DFS", 1, ACCUMULATES(DFS), .identity_bytes = 32},
    [RKS_DARSHAN_DAOS] = {"DAOS", 1, ACCUMULATES(DAOS), .identity_bytes = 48},
};

const rks_darshan_layout *rks_darshan_layout_of(rks_darshan_module module)
{
    return &rks_darshan_layouts[(unsigned)module < RKS_DARSHAN_MODULE_COUNT ? module
                                                                            : RKS_DARSHAN_NULL];
}

const char *rks_darshan_module_name(rks_darshan_module module)
{
    return (unsigned)module < RKS_DARSHAN_MODULE_COUNT ? rks_darshan_layouts[module].name : NULL;
}

const char *rks_darshan_int_name(rks_darshan_module module, size_t index)
{
    const rks_darshan_layout *layout = rks_darshan_layout_of(module);
    return index < layout->int_count ? layout->ints[index].name : NULL;
}

const char *rks_darshan_float_name(rks_darshan_module module, size_t index)
{
    const rks_darshan_layout *layout = rks_darshan_layout_of(module);
    return index < layout->float_count ? layout->floats[index].name : NULL;
}
