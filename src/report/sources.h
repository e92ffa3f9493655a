/* The lines of source code that a report's findings point at. */
#ifndef RKS_REPORT_SOURCES_H
#define RKS_REPORT_SOURCES_H

#include "report/tree.h"

/* To each finding with `source: {file, line}`, adds `source.lines` and the number of the first of
 * them as `source.first_line`. The file is looked for at its own path, and then by its name beside
 * `input` and in the working folder. Only files named like source code are read, so that a trace
 * from somebody else cannot put other files on the page. A file that is not at hand is no failure.
 */
void rks_report_add_sources(rks_report *report, const char *input);

#endif
