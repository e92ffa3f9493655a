/* Writes the raw trace of one process. Nothing reaches the disk before a commit.
 *
 * A failure is kept, makes the calls after it do nothing, and is returned by every later commit. */
#ifndef RKS_RECORD_DRAIN_WRITER_H
#define RKS_RECORD_DRAIN_WRITER_H

#include "base/error.h"
#include "record/raw_trace.h"

typedef struct rks_raw_writer rks_raw_writer;

/* `stem` is FOLDER/raw/NAME. Past `limit` bytes of events, half of that is kept from the start, and
 * up to half from the end. */
rks_status rks_raw_writer_open(const char *stem, uint64_t limit, rks_raw_writer **out,
                               rks_error *err);
void rks_raw_writer_close(rks_raw_writer *writer);
const char *rks_raw_writer_defs_path(const rks_raw_writer *writer);
void rks_raw_writer_set_limit(rks_raw_writer *writer, uint64_t limit);

/* Each returns a number. Equal paths, modules and files get the same one. */
uint32_t rks_raw_add_path(rks_raw_writer *writer, rks_raw_path path);
uint32_t rks_raw_add_module(rks_raw_writer *writer, const rks_raw_module *module);
uint32_t rks_raw_add_object(rks_raw_writer *writer, const rks_raw_object *object);

/* Returns its index. */
uint32_t rks_raw_add_thread(rks_raw_writer *writer, int32_t tid, uint64_t start);
void rks_raw_end_thread(rks_raw_writer *writer, uint32_t thread, uint64_t end);

void rks_raw_add_events(rks_raw_writer *writer, uint32_t thread, rks_raw_stream stream,
                        const rks_raw_event *events, size_t count);
/* A thread's open call and its details, just before a commit. They hold for that commit alone. */
void rks_raw_add_open(rks_raw_writer *writer, uint32_t thread, const rks_raw_event *events,
                      size_t count);

/* Whether enough is waiting in memory. */
bool rks_raw_wants_commit(const rks_raw_writer *writer);
/* `process->end` is taken from the anchor. If the files cannot be written, it tries to leave the
 * fate RKS_RAW_DISK_FULL in them. */
rks_status rks_raw_commit(rks_raw_writer *writer, const rks_raw_process *process,
                          rks_raw_anchor anchor, rks_error *err);
/* Whether the size limit has dropped events. */
bool rks_raw_has_dropped(const rks_raw_writer *writer);

/* Adds how a process ended to its NAME.defs, after its last commit. */
rks_status rks_raw_note_status(const char *defs_path, int wait_status, rks_error *err);

#endif
