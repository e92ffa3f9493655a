/* What each kind of input can do. The jobs find the kind and call through this table. */
#ifndef RKS_JOBS_KINDS_H
#define RKS_JOBS_KINDS_H

#include "base/context.h"
#include "base/file.h"
#include "report/tree.h"

typedef struct rks_trace rks_trace;

/* What is known of an input before its kind is. */
typedef struct rks_probe {
    const char *path;
    bool is_folder;
    uint8_t head[4096]; /* a file's first bytes */
    size_t head_size;
} rks_probe;

typedef rks_status rks_open_trace_fn(rks_context *ctx, const char *path, rks_trace **out,
                                     rks_error *err);
typedef rks_status rks_export_fn(rks_context *ctx, const char *path, const char *output,
                                 rks_error *err);

typedef struct rks_exporter {
    const char *format;
    rks_export_fn *write;
} rks_exporter;

typedef struct rks_kind {
    const char *name; /* the report's "kind": "trace", "darshan" or "pmon" */
    const char *noun; /* for messages: "a Darshan log" */
    /* True also for a damaged or too old input, so that its reader can say what is wrong. */
    bool (*matches)(const rks_probe *probe);
    /* Visits every file that makes up the input at `path`. NULL: that is `path` alone. */
    rks_status (*each_file)(const char *path, rks_file_fn *visit, void *user, rks_error *err);
    /* Optional, for an input that is still being written or was left so. It is read through a
     * finished input of the same kind, which the second writes into the empty `folder`. */
    bool (*is_unfinished)(const char *path);
    rks_status (*take_snapshot)(rks_context *ctx, const char *path, const char *folder,
                                rks_error *err);
    rks_open_trace_fn *open_trace;
    /* Opens several paths as the trace of one run. NULL: each path is a run of its own. */
    rks_status (*open_joined)(rks_context *ctx, const char *const *paths, size_t count,
                              rks_trace **out, rks_error *err);
    rks_describe_fn *info;
    /* NULL: the analysis of the trace. The Darshan kind also gets the call with no paths. */
    rks_describe_fn *explain;
    rks_describe_fn *diff; /* NULL: the same */
    /* Optional: adds what the input holds besides its trace to the analysis of that. */
    rks_status (*add_findings)(rks_context *ctx, const char *path, const rks_trace *trace,
                               rks_report *report, rks_error *err);
    /* Formats that it writes itself, ending with {0}; the others are written from its trace. */
    const rks_exporter *exporters;
    /* Options that only this kind reads, ending with {0}. */
    const rks_option *options;
    /* The output format that gives a file of this kind, and so may replace one; or NULL. */
    const char *written_as;
    /* Optional: tells what that format wrote from the files of other programs, which it leaves. */
    bool (*is_written_by_us)(const char *file);
    /* Optional: whether `file` was evidently written from `paths`, so that nothing is lost when it
     * is written from them again. */
    bool (*is_made_from)(const char *file, const char *const *paths, size_t count);
} rks_kind;

extern const rks_kind rks_recording_kind;
extern const rks_kind rks_otf2_kind;
extern const rks_kind rks_pv3d_kind;
extern const rks_kind rks_darshan_kind;
extern const rks_kind rks_chrome_kind;
extern const rks_kind rks_pmon_kind;
extern const rks_kind rks_other_json_kind;
/* All of them, ending with NULL. */
extern const rks_kind *const rks_kinds[];

rks_status rks_kind_of(const char *path, const rks_kind **kind, rks_error *err);

rks_status rks_kind_each_file(const rks_kind *kind, const char *path, rks_file_fn *visit,
                              void *user, rks_error *err);

/* Opens any input as a trace, with "align-clocks" applied. */
rks_status rks_input_open_trace(rks_context *ctx, const char *path, rks_trace **out,
                                rks_error *err);
/* The same for one run that may be given as several paths of one kind. */
rks_status rks_input_open_joined(rks_context *ctx, const char *const *paths, size_t count,
                                 rks_trace **out, rks_error *err);
/* Its two halves, for a caller that cannot wait: only the second reads the events. */
rks_status rks_input_open_unaligned(rks_context *ctx, const char *const *paths, size_t count,
                                    rks_trace **out, rks_error *err);
rks_status rks_input_align(rks_context *ctx, rks_trace *trace, rks_error *err);

#endif
