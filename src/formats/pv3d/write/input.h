/* Where a trace came from, for the header and for the output's default name. */
#ifndef RKS_FORMATS_PV3D_WRITE_INPUT_H
#define RKS_FORMATS_PV3D_WRITE_INPUT_H

#include "base/arena.h"
#include "trace/trace.h"

typedef struct rks_v3_input {
    const char *file;   /* an OTF2 anchor or any other input; absolute */
    const char *folder; /* that holds it */
    bool is_archive;
} rks_v3_input;

/* The texts live in `arena`. */
rks_status rks_v3_find_input(const rks_trace *trace, rks_arena *arena, rks_v3_input *input,
                             rks_error *err);
/* The size of the input's own files. */
rks_status rks_v3_input_size(const rks_trace *trace, uint64_t *size, rks_error *err);

#endif
