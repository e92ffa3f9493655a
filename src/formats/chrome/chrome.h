/* Chrome trace-event JSON as a trace: the files of the PyTorch profiler, JAX, VizTracer, DFTracer
 * and others. docs/chrome-format.md says what becomes of each kind of event. */
#ifndef RKS_FORMATS_CHROME_CHROME_H
#define RKS_FORMATS_CHROME_CHROME_H

#include "base/file.h"
#include "trace/trace.h"

/* Only words, so that they can be summed. */
typedef struct rks_chrome_counts {
    uint64_t events;
    uint64_t repaired; /* were not valid JSON */
    uint64_t skipped;  /* stretches of text that could not be read */
    uint64_t dropped;  /* events without a usable time, and ends without a begin */
    uint64_t clipped;  /* spans that crossed another, or never ended */
    uint64_t steps;
    uint64_t gpu_operations;
    uint64_t without_launch; /* of those */
    uint64_t before_launch;
    uint64_t kernel_launches;
    uint64_t launches_without_kernel;
    uint64_t python_frames;
} rks_chrome_counts;

typedef struct rks_chrome_summary {
    size_t files;
    rks_chrome_counts counts;
} rks_chrome_summary;

/* Whether a file holds JSON, of any kind, or a folder holds trace events. */
bool rks_chrome_recognise(const char *path, bool is_folder, bool events_only);

/* Visits the file at `path`, or the trace files in that folder. */
rks_status rks_chrome_each_file(const char *path, rks_file_fn *visit, void *user, rks_error *err);

/* Reads files and folders as one job. `summary` may be NULL. */
rks_status rks_chrome_open(rks_context *ctx, const char *const *paths, size_t count,
                           rks_chrome_summary *summary, rks_trace **out, rks_error *err);

#endif
