/* Small logs with one known fault, and their reports. */
#ifndef RKS_TESTS_IO_SCENE_H
#define RKS_TESTS_IO_SCENE_H

#include "formats/darshan/supplement.h"
#include "support/support.h"

#define MIB 1048576.0

/* One record: `calls` equal reads or writes. */
typedef struct act {
    rks_darshan_module module; /* POSIX if 0 */
    const char *file;
    int rank; /* -1: shared */
    bool reads, collective, backward;
    double calls, size, seconds;
    double meta_seconds, opens, syncs, misaligned;
    double length;                         /* of the file; calls x size if 0 */
    double slowest_seconds, slowest_bytes; /* shared: of rank 0 */
    int stripes, first_ost;
    const char *host;
    double stats, mappings;
    int slowest_rank, fastest_rank;
    double fastest_seconds;
    /* Where `end` is given: the first access and the last, between one open and one close. */
    double begin, end;
    double first_close, last_open; /* shared; `end` and `begin` if 0 */
    int chunk[2], selection[2];    /* of a dataset, which is named /grid */
} act;

/* A rank moves data without a pause, in the POSIX heat map or trace. */
typedef struct burst {
    int rank;
    double begin, end;
} burst;

typedef struct scene {
    int processes;
    double run_time; /* 0: the end is missing */
    double delay;    /* of the start */
    int other_id;    /* added to the job id */
    bool partial;
    const char *metadata;
    burst bursts[40]; /* ends at one without an end */
    bool traced;      /* they are in a trace; otherwise in a heat map with bins of a second */
    rks_supplement supplement;
    act acts[40]; /* ends at one without a file */
} scene;

/* Writes the log, and returns its path. */
const char *scene_log(const scene *what);
json_object *scene_report(const scene *what, const char *options);

/* Checks the id and the seconds of the first finding, and returns it. */
json_object *expect_first(const scene *what, const char *id, double seconds);

const char *text_at(json_object *json, const char *pointer);
double number_at(json_object *json, const char *pointer);
/* NULL if the report has no such finding. */
json_object *finding_of(json_object *report, const char *id);

#endif
