/* Text in and out. Names from inputs are untrusted bytes; each writer keeps them plain text. */
#ifndef RKS_BASE_TEXT_H
#define RKS_BASE_TEXT_H

#include "base/error.h"
#include <stdio.h>

/* Like asprintf(). The caller frees the result; NULL if memory is short. */
char *rks_format(const char *format, ...) RKS_PRINTF(1, 2);

/* Reads one character and advances. A byte that is not UTF-8 gives U+FFFD. */
uint32_t rks_text_next(const char **text);

/* A quoted JSON string in ASCII, for documents that are streamed. */
void rks_put_json_string(FILE *stream, const char *text);
/* One CSV cell, quoted where needed and never taken for a formula. On a terminal it is printable.
 */
void rks_put_csv_text(FILE *stream, const char *text);
/* The same into a buffer, whose bytes will later go to `destination`. */
void rks_put_csv_text_for(FILE *stream, const char *text, FILE *destination);
/* For a terminal or a line-based format: control characters become '?'. */
void rks_put_printable(FILE *stream, const char *text);

/* Trims a BOM, spaces and line ends in place and returns the next non-blank line, or NULL.
 * `*line_number`, which starts at 0, follows along. */
char *rks_text_line(char **rest, size_t *line_number);

/* A figure for people, returned by value so that it can stand in a printf() call. */
typedef struct rks_figure {
    char text[32];
} rks_figure;

rks_figure rks_seconds(double seconds); /* "12.3 ms" */
rks_figure rks_bytes(double bytes);     /* "1.50 GiB" */
rks_figure rks_count(double count);     /* "1,234,567" */
rks_figure rks_percent(double ratio);   /* "12.3%" */

#endif
