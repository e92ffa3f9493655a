/* Whose code a frame is, which decides whether a call path shows it. */
#ifndef RKS_RECORD_ARCHIVE_CODE_OWNER_H
#define RKS_RECORD_ARCHIVE_CODE_OWNER_H

#include <stdbool.h>

typedef enum rks_code_owner {
    RKS_CODE_USER,   /* also libraries that do the program's work, such as a BLAS */
    RKS_CODE_SYSTEM, /* libc and the libraries of the languages */
    RKS_CODE_MPI,
    RKS_CODE_OPENMP,
    RKS_CODE_PYTHON, /* the interpreter */
} rks_code_owner;

rks_code_owner rks_owner_of_module(const char *path);
/* For code that was compiled or linked into the user's module. `file` may be NULL. */
bool rks_is_system_function(const char *name, const char *file);

#endif
