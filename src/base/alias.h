/* Lets messages name an archive, and not the temporary folder that it was unpacked into. The
 * aliases of a context hold for its copies too, and its warnings are rewritten by themselves. */
#ifndef RKS_BASE_ALIAS_H
#define RKS_BASE_ALIAS_H

#include "base/context.h"

/* From now on `path` is shown as `name`. Both must live until they are forgotten. */
rks_status rks_alias(rks_context *ctx, const char *path, const char *name, rks_error *err);
void rks_forget_aliases(rks_context *ctx);
bool rks_has_aliases(const rks_context *ctx);

/* Rewrites a text in place, within `size` bytes. */
void rks_unalias(const rks_context *ctx, char *text, size_t size);

#endif
