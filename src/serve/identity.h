/* A name for "this input, as it is now, read with these options by this version". */
#ifndef RKS_SERVE_IDENTITY_H
#define RKS_SERVE_IDENTITY_H

#include "jobs/input.h"

enum { RKS_IDENTITY_DIGITS = 32 };

typedef struct rks_identity {
    char hex[RKS_IDENTITY_DIGITS + 1];
} rks_identity;

rks_status rks_identity_of(const rks_context *ctx, const rks_input *input, rks_identity *identity,
                           rks_error *err);

#endif
