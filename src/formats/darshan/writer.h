/* Writing a log. The rest of this interface is public: see <rankscope/darshan.h>. */
#ifndef RKS_FORMATS_DARSHAN_WRITER_H
#define RKS_FORMATS_DARSHAN_WRITER_H

#include <rankscope/darshan.h>

/* Like rks_darshan_writer_open(), for a log that only its owner may read. */
rks_status rks_darshan_writer_open_private(const char *path, const rks_darshan_job *job,
                                           rks_darshan_writer **out, rks_error *err);

/* Adds bytes to the trailer, which follows the last module. Only the commit may come after it. */
rks_status rks_darshan_write_trailer(rks_darshan_writer *writer, uint32_t version,
                                     const void *bytes, size_t size, rks_error *err);

#endif
