/* Traces for programs: read as columns, and written as OTF2.
 *
 * Events and definitions travel as 64-bit words, in the field order of rks_trace_schema(). Signed
 * values are sign-extended and floating ones are their bits. */
#ifndef RANKSCOPE_TRACE_H
#define RANKSCOPE_TRACE_H

#include <rankscope/core.h>

typedef struct rks_trace rks_trace;

/* Opens any input that has a timeline, also from an archive. `ctx` gets the warnings and must
 * outlive the trace. */
RKS_API RKS_NODISCARD rks_status rks_trace_open(rks_context *ctx, const char *path, rks_trace **out,
                                                rks_error *err);
/* The same for a run that is several files, such as a Chrome trace for each rank. */
RKS_API RKS_NODISCARD rks_status rks_trace_open_run(rks_context *ctx, const char *const *paths,
                                                    size_t count, rks_trace **out, rks_error *err);
RKS_API void rks_trace_close(rks_trace *trace);

/* Line `index` of a description of all records, or NULL after the last. Later versions add lines.
 *
 *     type TYPE NUMBER FORM C_TYPE [OTF2_NAME]
 *     event Name KIND TYPE:field...
 *     definition Name KIND SPACE TYPE:field...
 *
 * The fields after one whose form is COUNT repeat that many times. */
RKS_API const char *rks_trace_schema(size_t index);

/* Named arrays. docs/python-traces.md lists them; later versions add more. */
typedef struct rks_vectors rks_vectors;

typedef struct rks_vector {
    const char *name; /* "TABLE.COLUMN" */
    char format; /* 'B': bytes, 'I': uint32_t, 'Q': uint64_t, 'd': double, 's': NUL-ended texts */
    size_t size; /* in bytes */
    void *items;
} rks_vector;

/* The tables "clock", "locations", "regions", "communicators" and "metrics". "records.words" holds
 * every definition as kind, id, field count and fields, and "records.texts" those of the strings.
 * A reference is a position among the definitions of its type, or UINT32_MAX. */
RKS_API RKS_NODISCARD rks_status rks_trace_definitions(rks_trace *trace, rks_vectors **out,
                                                       rks_error *err);
/* The tables "intervals", "messages" and "counters", for the options "begin", "end" and "ranks".
 * Clocks that disagree are aligned first, unless the option "raw-clocks" is set. */
RKS_API RKS_NODISCARD rks_status rks_trace_tables(rks_trace *trace, rks_vectors **out,
                                                  rks_error *err);
/* NULL after the last. The caller may change the items. */
RKS_API const rks_vector *rks_vectors_at(const rks_vectors *vectors, size_t index);
RKS_API void rks_vectors_close(rks_vectors *vectors);

/* Writes FOLDER/NAME.otf2 and its other files, in place. References are the caller's own ids. */
typedef struct rks_trace_writer rks_trace_writer;

RKS_API RKS_NODISCARD rks_status rks_trace_writer_open(const char *folder, const char *name,
                                                       rks_trace_writer **out, rks_error *err);
/* Each event is its kind, time, fields, number of attributes and those as above. `is_last`
 * completes the location, which every location needs. */
RKS_API RKS_NODISCARD rks_status rks_trace_write_events(rks_trace_writer *writer, uint64_t location,
                                                        const uint64_t *words, size_t count,
                                                        bool is_last, rks_error *err);
/* Definitions as in "records.words"; each string takes the next of `texts`. */
RKS_API RKS_NODISCARD rks_status rks_trace_write_definitions(rks_trace_writer *writer,
                                                             const uint64_t *words, size_t count,
                                                             const char *texts, size_t texts_size,
                                                             rks_error *err);
/* "creator", "description", "machine", or an OTF2 property. */
RKS_API RKS_NODISCARD rks_status rks_trace_write_property(rks_trace_writer *writer, const char *key,
                                                          const char *value, rks_error *err);
/* Completes the files. Only rks_trace_writer_close() may follow. */
RKS_API RKS_NODISCARD rks_status rks_trace_writer_finish(rks_trace_writer *writer, rks_error *err);
RKS_API void rks_trace_writer_close(rks_trace_writer *writer);

#endif
