/* Recognises the time series of prmon. */
#ifndef RKS_FORMATS_PMON_PRMON_H
#define RKS_FORMATS_PMON_PRMON_H

#include <stdbool.h>

/* Whether a line names one of prmon's clocks and at least one more of its columns. Each of prmon's
 * monitors can be switched off, so no other column is certain to be there. */
bool rks_prmon_is_header(const char *line);

#endif
