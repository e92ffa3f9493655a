#include "base/alias.h"

#include "base/context_state.h"
#include <string.h>

rks_status rks_alias(rks_context *ctx, const char *path, const char *name, rks_error *err)
{
    return rks_array_push(&ctx->aliases, (rks_stored_alias){path, name}) ? RKS_OK
                                                                         : rks_fail_memory(err);
}

void rks_forget_aliases(rks_context *ctx)
{
    ctx->aliases.count = 0;
}

bool rks_has_aliases(const rks_context *ctx)
{
    return ctx && (ctx->aliases.count > 0 || rks_has_aliases(ctx->parent));
}

static void replace(const rks_stored_alias *alias, char *text, size_t size)
{
    size_t old = strlen(alias->path);
    size_t new = strlen(alias->name);
    for (char *at = text; (at = strstr(at, alias->path)); at += new) {
        size_t room = size - (size_t)(at - text) - 1;
        if (new > room) return;
        size_t rest = RKS_MIN(strlen(at + old), room - new);
        memmove(at + new, at + old, rest);
        memcpy(at, alias->name, new);
        at[new + rest] = '\0';
    }
}

void rks_unalias(const rks_context *ctx, char *text, size_t size)
{
    for (; ctx; ctx = ctx->parent)
        for (size_t i = 0; i < ctx->aliases.count; i++)
            replace(&ctx->aliases.items[i], text, size);
}
