/* Standing in for a function of libc. */
#ifndef RKS_RECORD_PRELOAD_WRAP_H
#define RKS_RECORD_PRELOAD_WRAP_H

#include "record/preload/process.h"

#pragma GCC visibility push(hidden)

typedef void rks_any_fn(void);

typedef struct rks_next {
    const char *name;
    rks_any_fn *function;
    rks_any_fn *fallback; /* does its work where the C library lacks it */
    const char *library;  /* where an older C library keeps it */
} rks_next;

rks_any_fn *rks_resolve(rks_next *next);
/* Done at start-up, because dlsym() is not safe in a signal handler. */
void rks_resolve_all(void);

static inline rks_any_fn *rks_next_function(rks_next *next)
{
    return RKS_LIKELY(next->function) ? next->function : rks_resolve(next);
}

#pragma GCC visibility pop

#define RKS_DEFINE_NEXT(name, fallback, library)                                                   \
    static rks_next next_##name __attribute__((                                                    \
        section("rks_next"), used, aligned(sizeof(rks_next)))) = {#name, NULL, fallback, library}
#define RKS_DECLARE_NEXT(name) RKS_DEFINE_NEXT(name, NULL, NULL)

/* Begins the definition of a wrapper. Its C name differs from its symbol, so that it is free of the
 * prototypes, macros and redirections in any version of libc's headers. */
#define RKS_WRAP(type, name, parameters)                                                           \
    RKS_DECLARE_NEXT(name);                                                                        \
    RKS_STAND_IN(type, name, parameters)

/* For a function that glibc 2.17 lacks. A program that probes for it finds ours, so ours must work
 * without it. `fallback` has the same type. */
#define RKS_WRAP_OR(type, name, parameters, fallback)                                              \
    RKS_DEFINE_NEXT(name, (rks_any_fn *)(fallback), NULL);                                         \
    RKS_STAND_IN(type, name, parameters)

/* For a function that was in librt before glibc 2.34. The program may load that at any time. */
#define RKS_WRAP_RT(type, name, parameters)                                                        \
    RKS_DEFINE_NEXT(name, NULL, "librt.so.1");                                                     \
    RKS_STAND_IN(type, name, parameters)

/* For a wrapper that passes its call on to another function, as printf() does to vprintf(). */
#define RKS_STAND_IN(type, name, parameters)                                                       \
    __attribute__((visibility("default"))) type wrap_##name parameters __asm__(#name);             \
    type wrap_##name parameters

/* The function that a wrapper hides. */
#define RKS_NEXT(name) ((__typeof__(&wrap_##name))rks_next_function(&next_##name))

#endif
