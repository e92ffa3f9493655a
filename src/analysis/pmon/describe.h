/* Turns a job's totals into the parts of a report. */
#ifndef RKS_ANALYSIS_PMON_DESCRIBE_H
#define RKS_ANALYSIS_PMON_DESCRIBE_H

#include "formats/pmon/job.h"
#include "report/tree.h"

/* What people read in place of the name of a remainder: see rks_pmon_is_remainder(). */
#define RKS_PMON_REMAINDER "(outside components)"

/* The JSON keys of info, and the further ones of a report. */
void rks_pmon_put_overview(const rks_pmon_job *job, rks_report *report);
rks_status rks_pmon_put_details(const rks_pmon_job *job, rks_report *report, rks_error *err);

rks_status rks_pmon_add_findings(const rks_pmon_job *job, rks_report *report, rks_error *err);

void rks_pmon_show_phases(const rks_pmon_job *job, rks_report *report);
rks_status rks_pmon_show_components(const rks_pmon_job *job, rks_report *report, rks_error *err);
void rks_pmon_show_domains(const rks_pmon_job *job, rks_report *report);
void rks_pmon_show_containers(const rks_pmon_job *job, rks_report *report);
void rks_pmon_show_events(const rks_pmon_job *job, rks_report *report);
void rks_pmon_show_prmon(const rks_pmon_job *job, rks_report *report);
rks_status rks_pmon_show_call_graph(const rks_pmon_job *job, rks_report *report, rks_error *err);

#endif
