/* The jobs behind the commands. An input's kind comes from its content: an OTF2 trace (folder or
 * anchor), a PV3D file, a Darshan log or a PerfMon file. Options come from the context.
 *
 * A job that fails leaves no output behind and an older one untouched. No job replaces a file
 * of its inputs, or measured data that it would recognise: that fails with RKS_ERR_USAGE. */
#ifndef RANKSCOPE_JOBS_H
#define RANKSCOPE_JOBS_H

#include <rankscope/core.h>
#include <rankscope/report.h>

typedef enum rks_job {
    RKS_JOB_CONVERT = 1 << 0,
    RKS_JOB_INFO = 1 << 1,
    RKS_JOB_REPORT = 1 << 2,
    RKS_JOB_DIFF = 1 << 3,
    RKS_JOB_EXPORT = 1 << 4,
    RKS_JOB_VIEW = 1 << 5,
    RKS_JOB_DEMO = 1 << 6,
    RKS_JOB_FLEET_ADD = 1 << 7,
    RKS_JOB_FLEET_REPORT = 1 << 8,
    RKS_JOB_RECORD = 1 << 9,
} rks_job;

typedef struct rks_option {
    const char *name;  /* for rks_context_set() */
    const char *value; /* a placeholder such as "SIZE", or NULL for a switch */
    const char *help;
    unsigned jobs; /* the rks_job bits that read it */
} rks_option;

/* The options of a job, by index from 0; NULL after the last. */
RKS_API const rks_option *rks_option_at(rks_job job, size_t index);

/* Writes a PV3D file, beside the input if `output` is NULL. `*summary` says what was written. */
RKS_API RKS_NODISCARD rks_status rks_convert(rks_context *ctx, const char *input,
                                             const char *output, rks_report **summary,
                                             rks_error *err);
/* The same for a run that is several files, such as a Chrome trace for each rank. */
RKS_API RKS_NODISCARD rks_status rks_convert_run(rks_context *ctx, const char *const *inputs,
                                                 size_t count, const char *output,
                                                 rks_report **summary, rks_error *err);

/* Says what an input holds. The caller owns each report below: see rks_report_close(). */
RKS_API RKS_NODISCARD rks_status rks_info(rks_context *ctx, const char *input, rks_report **out,
                                          rks_error *err);
/* The same for one run that is given as several files. */
RKS_API RKS_NODISCARD rks_status rks_info_run(rks_context *ctx, const char *const *inputs,
                                              size_t count, rks_report **out, rks_error *err);

/* Says what cost the time in one run, which may have left several inputs. */
RKS_API RKS_NODISCARD rks_status rks_explain(rks_context *ctx, const char *const *inputs,
                                             size_t count, rks_report **out, rks_error *err);

/* Says what changed from the first run to the last. */
RKS_API RKS_NODISCARD rks_status rks_diff(rks_context *ctx, const char *const *inputs, size_t count,
                                          rks_report **out, rks_error *err);

/* Writes `format`: "png", "site", "perfetto", "callgrind", "csv" or "otf2". */
RKS_API RKS_NODISCARD rks_status rks_export(rks_context *ctx, const char *input, const char *format,
                                            const char *output, rks_error *err);
/* The same for a run that is several files. */
RKS_API RKS_NODISCARD rks_status rks_export_run(rks_context *ctx, const char *const *inputs,
                                                size_t count, const char *format,
                                                const char *output, rks_error *err);

/* Writes a simulated OTF2 trace with an idle wave into a new folder. */
RKS_API RKS_NODISCARD rks_status rks_demo(rks_context *ctx, const char *folder, rks_error *err);

#endif
