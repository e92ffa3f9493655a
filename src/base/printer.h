/* Large text output: lines are built in place in one big buffer, with base/digits.h.
 *
 *     char *at = rks_printer_room(out, 2 * RKS_INTEGER_ROOM);
 *     at = rks_write_u64(at, count);
 *     *at++ = '\n';
 *     out->at = at;
 *
 * Nothing fails on the spot: a failed write is remembered, and later text is dropped. */
#ifndef RKS_BASE_PRINTER_H
#define RKS_BASE_PRINTER_H

#include "base/digits.h"
#include "base/error.h"
#include <stdio.h>

/* The most that one call may ask for. */
enum { RKS_PRINTER_ROOM = 1 << 18 };

typedef struct rks_printer {
    char *at;
    char *buffer;
    FILE *stream;
    const char *name; /* of the stream, for the message */
    int failure;      /* an errno, or 0 */
} rks_printer;

rks_status rks_printer_open(rks_printer *out, FILE *stream, const char *name, rks_error *err);
/* Does not flush. */
void rks_printer_release(rks_printer *out);

/* Hands the text to the stream, which can then be written to directly. */
FILE *rks_printer_drain(rks_printer *out);
/* Fails if a write has failed so far. Long loops call it to stop early. */
rks_status rks_printer_check(const rks_printer *out, rks_error *err);
/* Drains, flushes the stream and checks. */
rks_status rks_printer_finish(rks_printer *out, rks_error *err);

static inline char *rks_printer_room(rks_printer *out, size_t size)
{
    if ((size_t)(out->at - out->buffer) + size > RKS_PRINTER_ROOM) rks_printer_drain(out);
    return out->at;
}

/* These take text of any length. */
void rks_print_bytes(rks_printer *out, const void *bytes, size_t size);
void rks_print(rks_printer *out, const char *text);
void rks_printf(rks_printer *out, const char *format, ...) RKS_PRINTF(2, 3);
/* As rks_put_json_string(), rks_put_csv_text() and rks_put_printable() of base/text.h. */
void rks_print_json_string(rks_printer *out, const char *text);
void rks_print_csv_text(rks_printer *out, const char *text);

static inline void rks_print_i64(rks_printer *out, int64_t value)
{
    out->at = rks_write_i64(rks_printer_room(out, RKS_INTEGER_ROOM), value);
}

static inline void rks_print_u64(rks_printer *out, uint64_t value)
{
    out->at = rks_write_u64(rks_printer_room(out, RKS_INTEGER_ROOM), value);
}

/* `otherwise` stands for an infinity or NaN. */
void rks_print_number(rks_printer *out, double value, const char *otherwise);

#endif
