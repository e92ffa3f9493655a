/* Finds the HDF5 that a call was meant for. We link to none, and a process may have loaded several,
 * each privately: Python wheels bring their own. */
#ifndef RKS_RECORD_PRELOAD_HDF5_LIBRARY_H
#define RKS_RECORD_PRELOAD_HDF5_LIBRARY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#pragma GCC visibility push(hidden)

/* The types are those of HDF5 1.10 and later. */
typedef int64_t rks_hid;
typedef struct rks_hdf5_token {
    uint8_t bytes[16];
} rks_hdf5_token;

/* clang-format off */
#define RKS_HDF5_WRAPPED(X) \
    X(rks_hid, H5Fcreate, (const char *, unsigned, rks_hid, rks_hid)) \
    X(rks_hid, H5Fopen, (const char *, unsigned, rks_hid)) \
    X(int, H5Fflush, (rks_hid, int)) \
    X(int, H5Fclose, (rks_hid)) \
    X(rks_hid, H5Dcreate1, (rks_hid, const char *, rks_hid, rks_hid, rks_hid)) \
    X(rks_hid, H5Dcreate2, (rks_hid, const char *, rks_hid, rks_hid, rks_hid, rks_hid, rks_hid)) \
    X(rks_hid, H5Dopen1, (rks_hid, const char *)) \
    X(rks_hid, H5Dopen2, (rks_hid, const char *, rks_hid)) \
    X(int, H5Dread, (rks_hid, rks_hid, rks_hid, rks_hid, rks_hid, void *)) \
    X(int, H5Dwrite, (rks_hid, rks_hid, rks_hid, rks_hid, rks_hid, void *)) \
    X(int, H5Dflush, (rks_hid)) \
    X(int, H5Dclose, (rks_hid)) \
    X(rks_hid, H5Oopen, (rks_hid, const char *, rks_hid)) \
    X(rks_hid, H5Oopen_by_addr, (rks_hid, uint64_t)) \
    X(rks_hid, H5Oopen_by_idx, (rks_hid, const char *, int, int, uint64_t, rks_hid)) \
    X(rks_hid, H5Oopen_by_token, (rks_hid, rks_hdf5_token)) \
    X(int, H5Oclose, (rks_hid))
#define RKS_HDF5_NEEDED(X) \
    X(ssize_t, H5Fget_name, (rks_hid, char *, size_t)) \
    X(ssize_t, H5Iget_name, (rks_hid, char *, size_t)) \
    X(int, H5Iget_type, (rks_hid)) \
    X(int, H5Iis_valid, (rks_hid)) \
    X(rks_hid, H5Dget_type, (rks_hid)) \
    X(rks_hid, H5Dget_space, (rks_hid)) \
    X(rks_hid, H5Dget_create_plist, (rks_hid)) \
    X(size_t, H5Tget_size, (rks_hid)) \
    X(int, H5Tclose, (rks_hid)) \
    X(int, H5Sget_simple_extent_ndims, (rks_hid)) \
    X(int64_t, H5Sget_simple_extent_npoints, (rks_hid)) \
    X(int64_t, H5Sget_select_npoints, (rks_hid)) \
    X(int, H5Sget_select_type, (rks_hid)) \
    X(int, H5Sis_regular_hyperslab, (rks_hid)) \
    X(int, H5Sget_regular_hyperslab, (rks_hid, uint64_t *, uint64_t *, uint64_t *, uint64_t *)) \
    X(int, H5Sclose, (rks_hid)) \
    X(int, H5Pget_layout, (rks_hid)) \
    X(int, H5Pget_chunk, (rks_hid, int, uint64_t *)) \
    X(rks_hid, H5Pget_driver, (rks_hid)) \
    X(int, H5Pclose, (rks_hid))
#define RKS_HDF5_PARALLEL(X) \
    X(rks_hid, H5FD_mpio_init, (void)) \
    X(int, H5Pget_dxpl_mpio, (rks_hid, int *))
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define RKS_HDF5_MEMBER(type, name, parameters) type (*name) parameters;

/* What the library lacks is NULL. */
typedef struct rks_hdf5 {
    RKS_HDF5_WRAPPED(RKS_HDF5_MEMBER)
    RKS_HDF5_NEEDED(RKS_HDF5_MEMBER)
    RKS_HDF5_PARALLEL(RKS_HDF5_MEMBER)
    const rks_hid *mpio_driver; /* HDF5 2 has this in place of H5FD_mpio_init() */
    bool recordable;            /* it is 1.10 or later, and has all that is needed */
    const void *identity;
    struct rks_hdf5 *next;
} rks_hdf5;
/* clang-format on */

/* For the code at `caller`. Without any HDF5 it is one that lacks everything. */
const rks_hdf5 *rks_hdf5_for(const void *caller);

#pragma GCC visibility pop

#endif
