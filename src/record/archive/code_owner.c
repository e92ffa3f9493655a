#include "record/archive/code_owner.h"

#include "base/array.h"
#include <fnmatch.h>
#include <string.h>

static const struct {
    const char *pattern;
    rks_code_owner owner;
} modules[] = {
    {"lib@(c|m|mvec|dl|rt|pthread|util|resolv)@(.so|-2.)*", RKS_CODE_SYSTEM},
    {"@(ld-|ld64.|?vdso|linux-vdso|librankscope-)*", RKS_CODE_SYSTEM},
    {"lib@(gcc_s|stdc++|c++|c++abi|gfortran|quadmath|atomic|flang|flangrti)[.-]*", RKS_CODE_SYSTEM},
    {"lib@(ifcore|ifcoremt|ifport|imf|svml|intlc|irc|nvf|nvc|pgmath).so*", RKS_CODE_SYSTEM},
    {"lib@(mpi|mpi_*|mpich*|mpifort*|mpicxx*|open-pal|open-rte|pmix|pmi|pmi2|mca_*)[.-]*",
     RKS_CODE_MPI},
    {"lib@(ucp|ucs|uct|ucm|fabric|event_core|event_pthreads)[.-]*", RKS_CODE_MPI},
    {"@(mca_*.so|MPI.*.so)", RKS_CODE_MPI},
    {"lib@(gomp|omp|iomp5|nvomp|craymp)[.-]*", RKS_CODE_OPENMP},
    {"@(python|python[23]*|libpython[23]*)", RKS_CODE_PYTHON},
};

rks_code_owner rks_owner_of_module(const char *path)
{
    const char *slash = strrchr(path, '/');
    for (size_t at = 0; at < RKS_COUNT(modules); at++)
        if (fnmatch(modules[at].pattern, slash ? slash + 1 : path, FNM_EXTMATCH) == 0)
            return modules[at].owner;
    return RKS_CODE_USER;
}

bool rks_is_system_function(const char *name, const char *file)
{
    static const char *const prefixes[] = {"std::", "__gnu_cxx::", "_gfortran",
                                           "_mm_",  "_mm256_",     "_mm512_"};
    for (size_t at = 0; at < RKS_COUNT(prefixes); at++)
        if (strncmp(name, prefixes[at], strlen(prefixes[at])) == 0) return true;
    return file && (strstr(file, "/include/c++/") || strncmp(file, "/usr/include/", 13) == 0 ||
                    strncmp(file, "<frozen ", 8) == 0);
}
