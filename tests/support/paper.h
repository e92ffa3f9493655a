/* Small traces, written out event by event. Any failure fails the test.
 *
 *     paper *p = paper_open(2);
 *     paper_call(p, 0, "compute", 0, 5);
 *     paper_send(p, 0, 5, 6, 1, 0, 64);
 *     paper_recv(p, 1, 2, 6, 0, 0, 64);
 *     rks_trace *trace = paper_trace(p, ctx);
 *
 * Add each location's events in order of time. */
#ifndef RKS_TESTS_PAPER_H
#define RKS_TESTS_PAPER_H

#include "trace/define.h"
#include "trace/trace.h"

typedef struct paper paper;

enum { PAPER_WORLD = 0, PAPER_TICKS_PER_SECOND = 1000 };

/* Location r is MPI rank r of communicator PAPER_WORLD. The origin is tick 0. */
paper *paper_open(uint32_t ranks);
paper *paper_open_at(uint32_t ranks, uint64_t ticks_per_second);
/* For more definitions, or another clock, through trace/define.h. */
rks_defs *paper_defs(paper *p);
/* Adds a location to a rank. */
uint32_t paper_thread(paper *p, uint32_t rank, OTF2_LocationType type);
uint32_t paper_named_thread(paper *p, uint32_t rank, OTF2_LocationType type, const char *name);
/* The region of this name, made on first use. "MPI_..." and "!$omp ..." get their paradigms, and
 * "!$omp barrier" and "!$omp implicit barrier" their roles. */
uint32_t paper_region(paper *p, const char *name);

void paper_enter(paper *p, uint32_t location, const char *region, uint64_t time);
void paper_leave(paper *p, uint32_t location, const char *region, uint64_t time);
void paper_call(paper *p, uint32_t location, const char *region, uint64_t enter, uint64_t leave);

/* Any event, with its fields in the order of trace/events.h (give a 0 if it has none). */
#define PAPER_EVENT(p, location, time, KIND, ...)                                                  \
    paper_event(p, location, time, RKS_EVENT_##KIND, (const uint64_t[]){__VA_ARGS__})
void paper_event(paper *p, uint32_t location, uint64_t time, rks_event_kind kind,
                 const uint64_t *fields);
/* Gives the location's last event an attribute. */
void paper_attach(paper *p, uint32_t location, uint32_t attribute, rks_type type, uint64_t value);

/* Whole calls on PAPER_WORLD. The send record is at `enter`, the receive record at `leave`. */
void paper_send(paper *p, uint32_t location, uint64_t enter, uint64_t leave, uint32_t receiver,
                uint32_t tag, uint64_t bytes);
void paper_recv(paper *p, uint32_t location, uint64_t enter, uint64_t leave, uint32_t sender,
                uint32_t tag, uint64_t bytes);
/* `root` is RKS_NONE if there is none. */
void paper_collective(paper *p, uint32_t location, const char *region, OTF2_CollectiveOp op,
                      uint64_t enter, uint64_t leave, uint32_t root, uint64_t sent,
                      uint64_t received);

/* Both release `p`. The second writes FOLDER/traces.otf2; the folder must be new or empty. */
rks_trace *paper_trace(paper *p, rks_context *ctx);
void paper_save(paper *p, const char *folder);

#endif
