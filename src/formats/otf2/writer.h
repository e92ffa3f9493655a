/* Writes an OTF2 archive through libotf2, driven by the tables of events and definitions. */
#ifndef RKS_FORMATS_OTF2_WRITER_H
#define RKS_FORMATS_OTF2_WRITER_H

#include "formats/otf2/library.h"
#include "trace/trace.h"

/* For one thread. After a failure it may only be closed. */
typedef struct rks_otf2_writer rks_otf2_writer;

/* Starts FOLDER/NAME.otf2. With `defs`, references are indices into them. Without, they are ids,
 * and the caller writes each definition. `label` names the output in messages. */
rks_status rks_otf2_writer_open(const char *folder, const char *name, const char *label,
                                const rks_defs *defs, rks_otf2_writer **out, rks_error *err);

/* Appends to a location. Events of kind 0 are skipped. */
rks_status rks_otf2_write_events(rks_otf2_writer *writer, uint64_t location, const rks_batch *batch,
                                 rks_error *err);
/* Completes a location's files, also if it has no events, and frees its buffer. */
rks_status rks_otf2_end_location(rks_otf2_writer *writer, uint64_t location, rks_error *err);

/* What a location's events need if another writer made them, with its own ids and clock. */
typedef struct rks_otf2_local_definitions {
    /* By OTF2's mapping type, the global id for each local one. */
    const uint32_t *ids[OTF2_MAPPING_MAX];
    uint32_t id_counts[OTF2_MAPPING_MAX];
    struct rks_otf2_clock_offset {
        uint64_t time;
        int64_t offset;
    } offsets[2];
    bool has_offsets;
} rks_otf2_local_definitions;

/* Completes a location by moving such a file of events into the archive. It is for a writer without
 * `defs`. */
rks_status rks_otf2_adopt_location(rks_otf2_writer *writer, uint64_t location,
                                   const char *events_path, const rks_otf2_local_definitions *local,
                                   rks_error *err);

rks_status rks_otf2_write_definition(rks_otf2_writer *writer, const rks_def *record,
                                     rks_error *err);
/* "creator", "description", "machine", or an OTF2 property. */
rks_status rks_otf2_write_property(rks_otf2_writer *writer, const char *key, const char *value,
                                   rks_error *err);

/* Whether no event was written yet. */
bool rks_otf2_writer_is_empty(const rks_otf2_writer *writer);
/* With `defs` it writes them, with the true event counts and duration. Then it completes the files.
 */
rks_status rks_otf2_writer_finish(rks_otf2_writer *writer, rks_error *err);
void rks_otf2_writer_close(rks_otf2_writer *writer);

#endif
