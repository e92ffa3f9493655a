/* Turns the names that compilers give to functions into those that their authors gave. */
#ifndef RKS_RECORD_ARCHIVE_FUNCTION_NAMES_H
#define RKS_RECORD_ARCHIVE_FUNCTION_NAMES_H

#include "base/arena.h"

/* Whether the symbol says more than the plain name in the debug information: a scope or module. */
bool rks_symbol_has_scope(const char *symbol);

/* Whether the compiler made this function from the body of an OpenMP construct. */
bool rks_symbol_is_outlined(const char *symbol);

/* C++ without parameters, "m::f" for a Fortran module's f, and f for its clones such as f.cold.
 * NULL if memory is short. */
const char *rks_readable_name(const char *symbol, rks_arena *arena);

#endif
