/* What the addresses in a program or shared library stand for. Only local files are read. */
#ifndef RKS_RECORD_ARCHIVE_BINARY_H
#define RKS_RECORD_ARCHIVE_BINARY_H

#include "record/archive/debug_info.h"

/* For one thread at a time. */
typedef struct rks_binary rks_binary;

/* `build_id` is in hexadecimal, or "" if unknown. `*out` is NULL if the file is gone, is no ELF
 * file or has another build id. False if memory is short. */
RKS_NODISCARD bool rks_binary_open(const char *path, const char *build_id, rks_binary **out);
void rks_binary_close(rks_binary *binary);

/* Addresses are those in the file. `place` gets at least one frame. Without `with_lines` the debug
 * information is not read. False if memory is short. */
RKS_NODISCARD bool rks_binary_find(rks_binary *binary, uint64_t address, bool with_lines,
                                   rks_code_place *place);
/* Where the function around an address begins, also in a stripped file; else the address. */
uint64_t rks_binary_function_start(const rks_binary *binary, uint64_t address);
/* Whether the code is the linker's: the entry point, or a stub that jumps to a library. */
bool rks_binary_is_glue(const rks_binary *binary, uint64_t address);

#endif
