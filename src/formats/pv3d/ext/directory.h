/* The end of the extensions: an index for each level, the directory and the footer. */
#ifndef RKS_FORMATS_PV3D_EXT_DIRECTORY_H
#define RKS_FORMATS_PV3D_EXT_DIRECTORY_H

#include "formats/pv3d/ext/sink.h"

/* Indexes the sink's placed tiles, which must be sorted, and adds the layers to `directory`, which
 * has the other columns. One process calls it. It moves the sink's end. */
rks_status rks_ext_write_directory(rks_ext_sink *sink, rks_ext_table *directory, uint64_t start,
                                   rks_error *err);

#endif
