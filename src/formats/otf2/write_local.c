/* Takes locations that were written elsewhere into an archive. */
#include "formats/otf2/writer_state.h"

static OTF2_ErrorCode write_local(OTF2_DefWriter *sink, const rks_otf2_local_definitions *local)
{
    OTF2_ErrorCode code = OTF2_SUCCESS;
    for (unsigned type = 0; type < OTF2_MAPPING_MAX && code == OTF2_SUCCESS; type++) {
        if (local->id_counts[type] == 0) continue;
        OTF2_IdMap *map =
            OTF2_IdMap_CreateFromUint32Array(local->id_counts[type], local->ids[type], false);
        if (!map) return OTF2_ERROR_MEM_ALLOC_FAILED;
        code = OTF2_DefWriter_WriteMappingTable(sink, (OTF2_MappingType)type, map);
        OTF2_IdMap_Free(map);
    }
    for (size_t at = 0; local->has_offsets && at < RKS_COUNT(local->offsets); at++)
        if (code == OTF2_SUCCESS)
            code = OTF2_DefWriter_WriteClockOffset(sink, local->offsets[at].time,
                                                   local->offsets[at].offset, 0);
    return code;
}

rks_status rks_otf2_adopt_location(rks_otf2_writer *writer, uint64_t location,
                                   const char *events_path, const rks_otf2_local_definitions *local,
                                   rks_error *err)
{
    rks_libotf2_begin();
    if (!writer->has_local_definitions)
        RKS_TRY(rks_otf2_writer_check(writer, OTF2_Archive_OpenDefFiles(writer->archive), err));
    writer->has_local_definitions = true;
    OTF2_DefWriter *sink = OTF2_Archive_GetDefWriter(writer->archive, SPARE_ID);
    OTF2_ErrorCode code = sink ? write_local(sink, local) : OTF2_ERROR_MEM_ALLOC_FAILED;
    if (code == OTF2_SUCCESS) code = OTF2_Archive_CloseDefWriter(writer->archive, sink);
    writer->is_broken |= rks_libotf2_fault() != OTF2_SUCCESS;
    RKS_TRY(rks_otf2_writer_check(writer, code, err));
    uint64_t id = rks_otf2_writer_location(writer, location);
    RKS_TRY(rks_otf2_writer_move(writer, NULL, id, "def", err));
    return rks_otf2_writer_move(writer, events_path, id, "evt", err);
}
