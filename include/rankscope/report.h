/* The result of a job: one tree of findings, tables and charts, rendered three ways. */
#ifndef RANKSCOPE_REPORT_H
#define RANKSCOPE_REPORT_H

#include <rankscope/core.h>
#include <stdio.h>

typedef struct rks_report rks_report;

typedef enum rks_report_format {
    RKS_REPORT_TEXT,
    RKS_REPORT_COLOUR, /* text with terminal colours */
    RKS_REPORT_JSON,
    RKS_REPORT_HTML, /* one self-contained page */
} rks_report_format;

RKS_API RKS_NODISCARD rks_status rks_report_print(const rks_report *report,
                                                  rks_report_format format, FILE *stream,
                                                  rks_error *err);

/* Like rks_report_print(), into a file that appears whole or not at all. A page replaces only a
 * page, and fails with RKS_ERR_USAGE on any other file. */
RKS_API RKS_NODISCARD rks_status rks_report_save(const rks_report *report, rks_report_format format,
                                                 const char *path, rks_error *err);

/* Whether a diff found more of a slowdown than its "fail-over" option allows. */
RKS_API bool rks_report_gate_tripped(const rks_report *report);

RKS_API void rks_report_close(rks_report *report);

#endif
