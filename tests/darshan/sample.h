/* Logs for the tests, made with the writer. */
#ifndef RKS_TESTS_DARSHAN_SAMPLE_H
#define RKS_TESTS_DARSHAN_SAMPLE_H

#include "formats/darshan/log.h"
#include "support/support.h"

#define SAMPLE_FILE "/scratch/run/out.dat"

/* Two processes, on /scratch (lustre) and / (ext4), from 1700000000.25 for 12.5 seconds. */
rks_darshan_job sample_job(void);

/* A log that has the name SAMPLE_FILE and awaits the records of `module`. */
rks_darshan_writer *sample_begin(const char *path, rks_darshan_job job, rks_darshan_module module,
                                 unsigned flags);
void sample_end(rks_darshan_writer *writer);

/* The record of SAMPLE_FILE and a rank in sample_log(). Int i is 1000 * rank + i + 1, and float i
 * is rank + i + 0.5. It is valid until the next call. */
rks_darshan_record sample_record(rks_darshan_module module, int64_t rank);
/* A DXT record has two writes and a read. */
extern const rks_darshan_segment sample_segments[3];

/* Every module, with a record for each of the job's ranks. Returns the path. */
const char *sample_log(const char *name, rks_darshan_job job, unsigned flags);

rks_darshan *sample_open(rks_context *ctx, const char *path);
/* The reader of a module, advanced by `skip` records, and its next record or NULL. */
rks_darshan_reader *sample_seek(rks_darshan *log, rks_darshan_module module, size_t skip,
                                const rks_darshan_record **record);
size_t sample_count(rks_darshan *log, rks_darshan_module module);

/* What `parse` or `dxt` prints. */
const char *sample_text(const char *path, bool dxt, unsigned flags);

#endif
