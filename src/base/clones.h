/* Compiles a hot function a second time for x86-64 processors with AVX2, BMI2 and LZCNT, where
 * variable shifts and bit counts cost a fraction. The loader picks one. */
#ifndef RKS_BASE_CLONES_H
#define RKS_BASE_CLONES_H

/* The loader's choice runs before a sanitizer is ready. */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__) &&                     \
    !defined(__SANITIZE_THREAD__)
#define RKS_CLONED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define RKS_CLONED
#endif

#endif
