/* What the two halves of the writer share. */
#ifndef RKS_FORMATS_OTF2_WRITER_STATE_H
#define RKS_FORMATS_OTF2_WRITER_STATE_H

#include "formats/otf2/writer.h"

/* The records that OTF2 has deprecated are still part of old traces. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

typedef struct location_state {
    OTF2_EvtWriter *sink; /* NULL before its first event */
    bool has_ended;
    uint64_t events;
} location_state;

struct rks_otf2_writer {
    OTF2_Archive *archive;
    /* After a write failed in the middle of a file, libotf2 3.0 has freed a buffer that closing the
     * archive would use and free again. */
    bool is_broken;
    OTF2_GlobalDefWriter *definitions;
    OTF2_EvtWriter *spare_sink;
    OTF2_AttributeList *attributes;
    char *label;
    char *folder; /* of the per-location files */
    const rks_defs *defs;
    rks_map location_by_id;
    RKS_ARRAY(location_state) locations;
    RKS_ARRAY(uint64_t) fields;
    RKS_ARRAY(uint32_t) narrow;
    uint64_t first_time;
    uint64_t last_time;
};

/* Turns the result of the libotf2 calls since rks_libotf2_begin() into a status. */
rks_status rks_otf2_writer_check(const rks_otf2_writer *writer, OTF2_ErrorCode code,
                                 rks_error *err);
uint64_t rks_otf2_writer_location(const rks_otf2_writer *writer, uint64_t location);
/* The values in 32 bits each, until the next call. NULL if memory is short. */
const uint32_t *rks_otf2_writer_narrow(rks_otf2_writer *writer, const uint64_t *values,
                                       size_t count);
/* Makes a file the location's events. Without `from` it is the one that libotf2 just wrote. */
rks_status rks_otf2_writer_move(const rks_otf2_writer *writer, const char *from, uint64_t id,
                                rks_error *err);
rks_status rks_otf2_writer_put_file(const rks_otf2_writer *writer, uint64_t id,
                                    const char *extension, const uint8_t *bytes, size_t size,
                                    rks_error *err);
rks_status rks_otf2_write_all_definitions(rks_otf2_writer *writer, rks_error *err);

#endif
