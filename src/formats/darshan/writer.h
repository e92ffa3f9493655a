/* Writing a log. The rest of this interface is public: see <rankscope/darshan.h>. */
#ifndef RKS_FORMATS_DARSHAN_WRITER_H
#define RKS_FORMATS_DARSHAN_WRITER_H

#include <rankscope/darshan.h>

/* Adds bytes to the trailer, which follows the last module. Only the commit may come after it. */
rks_status rks_darshan_write_trailer(rks_darshan_writer *writer, uint32_t version,
                                     const void *bytes, size_t size, rks_error *err);

#endif
