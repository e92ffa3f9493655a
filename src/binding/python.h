/* What the library exports for the Python package alone. This header is not installed: the two are
 * released together, so anything here may change. */
#ifndef RKS_BINDING_PYTHON_H
#define RKS_BINDING_PYTHON_H

#include "formats/pmon/pickle.h"
#include <rankscope/darshan.h>
#include <rankscope/report.h>
#include <rankscope/trace.h>

/* ---- Reports ---- */

/* The bytes of "report.text", "report.json" and "report.html". */
RKS_API RKS_NODISCARD rks_status rks_report_forms(const rks_report *report, rks_vectors **out,
                                                  rks_error *err);

/* ---- Analyses as tables. They follow rks_trace_tables(), whose rows and clocks they share. ----
 */

/* The tables "waits", "wait_kinds" and "critical_path". */
RKS_API RKS_NODISCARD rks_status rks_trace_waits(rks_trace *trace, rks_vectors **out,
                                                 rks_error *err);
/* The table "profile": the exclusive time of each region in each of `bins` equal parts of the run.
 */
RKS_API RKS_NODISCARD rks_status rks_trace_time_profile(rks_trace *trace, uint32_t bins,
                                                        rks_vectors **out, rks_error *err);

/* ---- Events ---- */

/* The events of several locations, by time and then location id. It keeps no file open. */
typedef struct rks_merge rks_merge;

RKS_API RKS_NODISCARD rks_status rks_merge_open(rks_trace *trace, const uint32_t *locations,
                                                size_t count, rks_merge **out, rks_error *err);
/* Reads some more events, none at the end. Event i is the next row of the group `(*groups)[i]`:
 * its kind, plus 128 if it has attributes. Both results are valid until the next call. */
RKS_API RKS_NODISCARD rks_status rks_merge_next(rks_merge *merge, const uint8_t **groups,
                                                size_t *count, rks_error *err);
/* A group's rows: location, time, fields. An attribute is three words: attribute, type, value. A
 * row that has some starts with the number of further ones and the first, and ends with the others.
 */
RKS_API const uint64_t *rks_merge_rows(const rks_merge *merge, uint8_t group, size_t *words);
RKS_API void rks_merge_close(rks_merge *merge);

/* ---- Darshan records, many in one call ---- */

/* The remaining records of a module with counters as rows of 8-byte cells: id, rank, ints, floats,
 * file id. Up to `capacity` rows are filled, and `*count` says how many; 0 at the end. */
RKS_API RKS_NODISCARD rks_status rks_darshan_next_rows(rks_darshan_reader *reader, void *rows,
                                                       size_t capacity, size_t *count,
                                                       rks_error *err);

/* Up to `most` further records of any module, for callers to whom each call is costly. The vector
 * "records.heads" has seven 8-byte cells for each: id, rank, `is_header`, and four offsets into
 * "records.parts" that bound its three parts. DXT: writes, reads, host. HEATMAP: write bins, read
 * bins, `bin_seconds`. LUSTRE: components, list, nothing. Others: ints, floats and list, host. */
RKS_API RKS_NODISCARD rks_status rks_darshan_next_packed(rks_darshan_reader *reader, size_t most,
                                                         rks_vectors **out, rks_error *err);

/* Many records, laid out as by rks_darshan_next_rows(). */
RKS_API RKS_NODISCARD rks_status rks_darshan_accumulate_rows(rks_darshan_accumulator *accumulator,
                                                             const void *rows, size_t count,
                                                             rks_error *err);

#endif
