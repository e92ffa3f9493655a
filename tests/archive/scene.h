/* Raw traces of made-up jobs. Times are microseconds of the true clock. Any failure fails the test.
 */
#ifndef RKS_TESTS_ARCHIVE_SCENE_H
#define RKS_TESTS_ARCHIVE_SCENE_H

#include "record/drain/writer.h"
#include "support/support.h"
#include "trace/trace.h"

typedef struct actor {
    rks_raw_writer *writer;
    rks_raw_process process;
    uint32_t world;
    int32_t collectives;
    /* Set these before actor_start(). */
    int64_t offset_ns; /* of its node's monotonic clock */
    double drift;
    int64_t wall_error_ns;
    uint64_t limit; /* 0 for none */
} actor;

/* A new, empty recording. */
const char *scene_folder(void);
/* With `ranks` 0 it is a process without MPI. Its main thread is number 0. */
void actor_start(actor *a, const char *folder, int32_t rank, int32_t ranks);
/* The path of functions such as "main>solve". Each is at line 7 of "app.py". */
uint32_t actor_path(actor *a, const char *functions);
/* `start` and `end` are turned into the actor's clock, unless they are 0. */
void actor_add(actor *a, uint32_t thread, rks_raw_event event);
/* A message on MPI_COMM_WORLD. With `end` 0 the call stays open. */
void actor_message(actor *a, rks_raw_kind kind, uint64_t start, uint64_t end, int32_t peer,
                   uint64_t bytes);
void actor_collective(actor *a, rks_raw_function function, uint64_t start, uint64_t end);
void actor_commit(actor *a, uint64_t time);
void actor_end(actor *a, rks_raw_fate fate, uint64_t time);

/* Both finish the recording. */
rks_trace *scene_trace(const char *folder, rks_context *ctx);
json_object *scene_report(const char *folder);

#endif
