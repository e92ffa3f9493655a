/* Puts each cause into words, with this job's values. Advice speaks of the layer that the program
 * calls and of the direction that took the time, and leaves out what the job already does. */
#ifndef RKS_ANALYSIS_IO_TELL_H
#define RKS_ANALYSIS_IO_TELL_H

#include "analysis/io/rules.h"
#include "analysis/io/show.h"

/* What the program itself calls to use a file. */
typedef enum rks_io_interface {
    RKS_IO_CALLS_SYSTEM,
    RKS_IO_CALLS_PYTHON,
    RKS_IO_CALLS_MPIIO,
    RKS_IO_CALLS_HDF5,
    RKS_IO_CALLS_PNETCDF,
    RKS_IO_CALLS_DAOS,
} rks_io_interface;

typedef struct rks_io_subject {
    rks_io_page *page;
    const rks_io_job *job;
    const rks_io_thresholds *thresholds;
    const rks_io_finding *finding;
    int side; /* RKS_IO_READ or RKS_IO_WRITE, whichever lost more */
    bool is_python;
    /* Of the worst file. */
    const rks_io_use *use, *posix;
    const rks_io_file *file;
    rks_io_interface interface;
} rks_io_subject;

#define RKS_IO_DECLARE_TELLER(CAUSE, id) rks_io_story rks_io_tell_##id(const rks_io_subject *s);
RKS_IO_RULED_CAUSES(RKS_IO_DECLARE_TELLER)
RKS_IO_JOB_CAUSES(RKS_IO_DECLARE_TELLER)

/* For functions that have the subject as `s`. */
#define SAY(...) rks_io_text(s->page, __VA_ARGS__)
#define COUNTED(count, noun) rks_io_counted(s->page, (double)(count), noun)
#define TIME(seconds) rks_seconds(seconds).text
#define SIZE(bytes) rks_bytes(bytes).text
#define PERCENT(part, whole) rks_percent(rks_io_ratio(part, whole)).text

extern const char *const rks_io_verbs[2]; /* "read", "write" */

/* The file's name, or "12 files". */
const char *rks_io_files_text(const rks_io_subject *s);
/* The worst file, or its folder, as one word for a shell. */
const char *rks_io_shell_word(const rks_io_subject *s, bool folder);
/* Code that sets an MPI-IO hint. */
const char *rks_io_hint_example(const rks_io_subject *s, const char *name, const char *value);
/* Code for a collective read or write. */
const char *rks_io_collective_example(const rks_io_subject *s, int side);
/* A sentence on the worst file's slowest dataset: its name, chunks and transfer mode; or NULL. */
const char *rks_io_dataset_text(const rks_io_subject *s);
/* "2000 x 1", with `separator` between the lengths. */
const char *rks_io_shape_text(const rks_io_subject *s, const int64_t *shape, const char *separator);

/* Ignores NULL. */
void rks_io_add_evidence(rks_io_story *story, const char *text);

#endif
