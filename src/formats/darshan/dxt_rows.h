/* The rows of a DXT trace, stored, and read back as events. */
#ifndef RKS_FORMATS_DARSHAN_DXT_ROWS_H
#define RKS_FORMATS_DARSHAN_DXT_ROWS_H

#include "formats/darshan/dxt_sort.h"
#include "formats/darshan/stripes.h"
#include "trace/source.h"

/* Indices of the definitions, which are made in this order. A region is 2 * layer + 1 for a write.
 */
enum { RKS_DXT_MPIIO, RKS_DXT_POSIX, RKS_DXT_LAYERS };
enum { RKS_DXT_OFFSET, RKS_DXT_SIZE, RKS_DXT_FILE, RKS_DXT_LAYOUT, RKS_DXT_OST };

enum { RKS_DXT_PAGE = RKS_BATCH_EVENTS / 2 };

/* Consecutive requests of one row. */
typedef struct rks_dxt_page {
    rks_place place;
    uint32_t count;
    uint32_t next; /* the row's next page, or RKS_NONE */
} rks_dxt_page;

typedef struct rks_dxt_file {
    uint32_t name, layout;                /* strings */
    const rks_darshan_striping *striping; /* NULL unless on Lustre */
} rks_dxt_file;

/* Starts as {0}, on the heap; the source's close() releases it. */
typedef struct rks_dxt_rows {
    rks_store *store;
    RKS_ARRAY(rks_dxt_page) pages;
    RKS_ARRAY(uint32_t) first_pages; /* by location; RKS_NONE if it has no requests */
    RKS_ARRAY(rks_dxt_file) files;
    rks_darshan_stripes stripes;
} rks_dxt_rows;

extern const rks_source rks_dxt_source;

#endif
