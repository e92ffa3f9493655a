#include "record/archive/function_names.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* A longer name loses its template arguments. */
enum { COMFORTABLE_LENGTH = 72 };

static const char MODULE_MARK[] = "_MOD_";

bool rks_symbol_has_scope(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 ||
           (strncmp(symbol, "__", 2) == 0 && strstr(symbol + 2, MODULE_MARK));
}

bool rks_symbol_is_outlined(const char *symbol)
{
    return strstr(symbol, "._omp_fn.") || strstr(symbol, "omp_outlined") ||
           strstr(symbol, ".omp_task_entry.");
}

static bool is_in_operator(const char *name, const char *at)
{
    static const char word[] = "operator";
    while (at > name && strchr("<>-=", at[-1]))
        at--;
    size_t length = strlen(word);
    return (size_t)(at - name) >= length && strncmp(at - length, word, length) == 0;
}

static void drop_template_arguments(char *name)
{
    char *out = name;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        bool is_bracket = depth > 0 || !is_in_operator(name, out);
        if (is_bracket && *at == '>' && depth > 0) depth--;
        if (depth == 0) *out++ = *at;
        if (is_bracket && *at == '<') depth++;
    }
    *out = '\0';
}

const char *rks_readable_name(const char *symbol, rks_arena *arena)
{
    size_t length = *symbol ? 1 + strcspn(symbol + 1, ".@") : 0;
    char *name = rks_arena_text(arena, symbol, length);
    if (!name || !rks_symbol_has_scope(name)) return name;
    if (name[1] == '_') {
        const char *mark = strstr(name + 2, MODULE_MARK);
        return rks_arena_printf(arena, "%.*s::%s", (int)(mark - name - 2), name + 2,
                                mark + strlen(MODULE_MARK));
    }
    char *plain = cplus_demangle_v3(name, DMGL_NO_OPTS);
    if (!plain) return name;
    if (strlen(plain) > COMFORTABLE_LENGTH) drop_template_arguments(plain);
    name = rks_arena_text(arena, plain, strlen(plain));
    free(plain);
    return name;
}
