/* POSIX extended regular expressions that can be matched inside a signal handler, which regexec()
 * cannot: matching takes no lock, no heap and little stack. It works on bytes, as in the C locale.
 */
#ifndef RKS_RECORD_PATTERN_H
#define RKS_RECORD_PATTERN_H

#include <stdbool.h>

typedef struct rks_pattern rks_pattern;

/* For a text that regcomp() accepts. NULL if it has a back-reference, takes more than 512 steps, or
 * memory is short. The caller frees it with free(). */
rks_pattern *rks_pattern_compile(const char *text);
/* Whether it matches anywhere in the text. */
bool rks_pattern_matches(const rks_pattern *pattern, const char *text);

#endif
