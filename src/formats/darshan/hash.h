/* Darshan names things by two of Bob Jenkins' hashes; rks_darshan_id_of() is the 64-bit one. */
#ifndef RKS_FORMATS_DARSHAN_HASH_H
#define RKS_FORMATS_DARSHAN_HASH_H

#include <rankscope/darshan.h>

/* lookup3, behind which `convert` hides things. */
uint32_t rks_darshan_disguise(const void *bytes, size_t size, uint32_t key);

#endif
