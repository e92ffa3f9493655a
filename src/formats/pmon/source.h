/* The parts of a PerfMon input: the members of a tarball, or one bare file. Either may be
 * compressed with gzip. Everything is read in place, in one pass. */
#ifndef RKS_FORMATS_PMON_SOURCE_H
#define RKS_FORMATS_PMON_SOURCE_H

#include "base/context.h"

typedef enum rks_pmon_part {
    RKS_PMON_PART_METADATA,
    RKS_PMON_PART_STREAM,
    RKS_PMON_PART_PMONSD,
    RKS_PMON_PART_JSON,  /* of PerfMonMT, or prmon's summary */
    RKS_PMON_PART_PRMON, /* the time series */
    RKS_PMON_PART_OTHER,
    RKS_PMON_PART_END,
} rks_pmon_part;

/* A line is followed by at least this many readable bytes. */
enum { RKS_PMON_LINE_PADDING = 16 };

typedef struct rks_pmon_line {
    char *text; /* trimmed and NUL-terminated; NULL after the last line */
    size_t length;
    uint64_t number;
    bool unterminated; /* the part ends inside it */
} rks_pmon_line;

typedef struct rks_pmon_source rks_pmon_source;

/* Whether a file holds anything that these readers know. */
bool rks_pmon_recognise(const char *path);

/* `path` must outlive the source. */
rks_status rks_pmon_source_open(rks_context *ctx, const char *path, rks_pmon_source **out,
                                rks_error *err);
void rks_pmon_source_close(rks_pmon_source *source);

/* Moves to the next part. Damage ends a part, or the input, early and with a warning. */
rks_status rks_pmon_source_next(rks_pmon_source *source, rks_pmon_part *part, rks_error *err);
/* Moves to the next part of one kind. */
rks_status rks_pmon_source_find(rks_pmon_source *source, rks_pmon_part wanted, bool *found,
                                rks_error *err);
bool rks_pmon_source_is_tarball(const rks_pmon_source *source);
/* For messages: the path, with the member's name if there is one. */
const char *rks_pmon_source_name(const rks_pmon_source *source);

/* The part's next line that is not blank, valid until the next call. */
rks_status rks_pmon_source_line(rks_pmon_source *source, rks_pmon_line *line, rks_error *err);
/* The whole part with a NUL after it, valid until the next call. */
rks_status rks_pmon_source_whole(rks_pmon_source *source, char **bytes, size_t *size,
                                 rks_error *err);

/* Reports a damaged line of the current part. Only the first few are named one by one. */
void rks_pmon_source_blame(rks_pmon_source *source, uint64_t line, const char *format, ...)
    RKS_PRINTF(3, 4);

#endif
