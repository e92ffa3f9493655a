/* Printing a log: print.c walks it, and a style says how each part looks. */
#ifndef RKS_FORMATS_DARSHAN_PRINT_H
#define RKS_FORMATS_DARSHAN_PRINT_H

#include "base/printer.h"
#include "formats/darshan/container.h"
#include "formats/darshan/fields.h"
#include "formats/darshan/stripes.h"

typedef struct rks_darshan_printing {
    rks_printer out;
    rks_darshan *log;
    unsigned flags;
    bool dxt;                   /* the DXT modules are printed, instead of all the others */
    const char *why_incomplete; /* completes "the module is incomplete, as ..." */
    rks_darshan_lister lister;
    uint64_t modules, records, fields; /* printed so far, each within the one before */
    rks_darshan_stripes stripes;
    rks_darshan_reader *scout; /* runs ahead to count a DXT record's threads */
    uint32_t quads[10000];     /* the numbers of up to four digits as text, for DXT lines */
    /* What every line of the current record starts and ends with. */
    char lead[64 + 2 * RKS_INTEGER_ROOM];
    size_t lead_size;
    char *tail;
    size_t tail_size;
} rks_darshan_printing;

enum { RKS_DARSHAN_TAIL_ROOM = 2 * (RKS_DARSHAN_NAME_LIMIT + RKS_DARSHAN_JOB_BYTES) + 256 };

/* Any function but `record` may be NULL. */
typedef struct rks_darshan_style {
    void (*begin)(rks_darshan_printing *printing);
    void (*begin_module)(rks_darshan_printing *printing);
    rks_status (*record)(rks_darshan_printing *printing, const rks_darshan_record *record,
                         rks_darshan_reader *reader, rks_error *err);
    /* `totals` is NULL if none were asked for or the module has none. */
    void (*end_module)(rks_darshan_printing *printing, const rks_darshan_totals *totals);
    void (*end)(rks_darshan_printing *printing);
} rks_darshan_style;

extern const rks_darshan_style rks_darshan_text_style;
extern const rks_darshan_style rks_darshan_dxt_style;
extern const rks_darshan_style rks_darshan_json_style;
extern const rks_darshan_style rks_darshan_csv_style;

/* The comments that both text styles start a log with, and start and end a module with. */
void rks_darshan_print_job(rks_darshan_printing *printing);
void rks_darshan_print_banner(rks_darshan_printing *printing, int width);
void rks_darshan_print_damage(rks_darshan_printing *printing, const rks_darshan_totals *totals);
/* A name or other text from the log, as by rks_darshan_write_text(). */
void rks_darshan_print_text(rks_printer *out, const char *text);

/* Sets `lead` to the module, rank and id, each followed by `separator`. */
void rks_darshan_set_lead(rks_darshan_printing *printing, const rks_darshan_record *record,
                          char separator);

/* The next "key=value" line of a job's metadata; false after the last. */
typedef struct rks_darshan_note {
    char key[RKS_DARSHAN_METADATA_BYTES + 1];
    const char *value;
} rks_darshan_note;

bool rks_darshan_next_note(const char **metadata, rks_darshan_note *note);

/* The six lines of `--file`, and the figures of `--perf`. */
enum { RKS_DARSHAN_FILE_LINES = 6 };

typedef struct rks_darshan_file_line {
    const char *name;
    int64_t count, bytes, max_offset;
} rks_darshan_file_line;

rks_darshan_file_line rks_darshan_file_line_of(const rks_darshan_totals *totals, size_t line);
void rks_darshan_list_perf(const rks_darshan_totals *totals, rks_darshan_field_fn *emit,
                           void *user);

#endif
