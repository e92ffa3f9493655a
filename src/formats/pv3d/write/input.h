/* Where a trace came from, for the header and for the output's default name. */
#ifndef RKS_FORMATS_PV3D_WRITE_INPUT_H
#define RKS_FORMATS_PV3D_WRITE_INPUT_H

#include "base/arena.h"

typedef struct rks_v3_input {
    const char *file;   /* an OTF2 anchor or any other input; absolute */
    const char *folder; /* that holds it */
    bool is_archive;
} rks_v3_input;

/* `file` is from rks_trace_file(). The texts live in `arena`. */
rks_status rks_v3_find_input(const char *file, rks_arena *arena, rks_v3_input *input,
                             rks_error *err);
/* The size of the input's own files. */
uint64_t rks_v3_input_size(const rks_v3_input *input);

#endif
