/* The parts of a job's report. */
#ifndef RKS_ANALYSIS_IO_SHOW_H
#define RKS_ANALYSIS_IO_SHOW_H

#include "analysis/io/diagnosis.h"
#include "base/text.h"

typedef struct rks_io_page {
    rks_context *ctx;
    const rks_io_choices *choices;
    const rks_io_job *job;
    const rks_io_diagnosis *diagnosis;
    rks_report *report;
    uint32_t traced_ranks; /* not 0 if the report is on a trace */
    rks_arena texts;
    bool out_of_memory;
} rks_io_page;

/* A text that lives as long as the page; "" if memory is short, which the page remembers. */
const char *rks_io_text(rks_io_page *page, const char *format, ...) RKS_PRINTF(2, 3);
/* "1 file", "1,024 files" */
const char *rks_io_counted(rks_io_page *page, double count, const char *noun);
/* Zeroed room that lives as long as the page, or NULL. */
void *rks_io_room(rks_io_page *page, size_t count, size_t item_size);

void rks_io_show_verdict(rks_io_page *page);
void rks_io_show_findings(rks_io_page *page);
/* "its log is partial" and the like; NULL if there is no doubt. */
const char *rks_io_doubt_text(rks_io_doubt doubt);
/* What is missing from the logs, or cannot be right. */
void rks_io_show_caveats(rks_io_page *page);
void rks_io_show_checks(rks_io_page *page);
void rks_io_show_layers(rks_io_page *page);
void rks_io_show_calls(rks_io_page *page);
void rks_io_show_files(rks_io_page *page);
void rks_io_show_ranks(rks_io_page *page);
void rks_io_show_processes(rks_io_page *page);
void rks_io_show_job(rks_io_page *page);
rks_status rks_io_show_heat(rks_io_page *page, rks_error *err);

/* A cause in words, with this job's values. */
typedef struct rks_io_story {
    const char *summary, *advice, *example;
    const char *evidence[6];
} rks_io_story;

rks_io_story rks_io_tell(rks_io_page *page, rks_io_cause cause);

#endif
