/* Functions, inlined calls and lines from a module's DWARF. */
#ifndef RKS_RECORD_ARCHIVE_DEBUG_INFO_H
#define RKS_RECORD_ARCHIVE_DEBUG_INFO_H

#include "record/archive/ranges.h"
#include <elfutils/libdw.h>

enum { RKS_MOST_INLINED = 32 };

/* Texts last as long as the module. */
typedef struct rks_code_frame {
    const char *symbol; /* as the compiler spells it; NULL if the function has no name */
    const char *file;   /* where the function is defined, or NULL */
    uint32_t line;
    const char *at_file; /* where in it the address lies, or NULL */
    uint32_t at_line;
} rks_code_frame;

/* The function at an address, and then those inlined into it there. */
typedef struct rks_code_place {
    rks_code_frame frames[RKS_MOST_INLINED];
    const char *folder; /* that relative file names start from, or NULL */
    size_t count;
} rks_code_place;

/* Starts as {dwarf}. */
typedef struct rks_debug_info {
    Dwarf *dwarf;
    bool is_indexed;
    rks_ranges unit_ranges;
    RKS_ARRAY(struct rks_debug_unit) units;
} rks_debug_info;

/* `place` gets no frames if the address is not described. False if memory is short. */
RKS_NODISCARD bool rks_debug_info_find(rks_debug_info *info, uint64_t address,
                                       rks_code_place *place);
void rks_debug_info_release(rks_debug_info *info);

#endif
