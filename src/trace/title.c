#include "trace/title.h"

#include <string.h>

const char *rks_path_title(const char *path, size_t *length)
{
    const char *end = path + strlen(path);
    const char *slash = strrchr(path, '/');
    const char *suffix = strrchr(path, '.');
    if (slash && slash > path && slash[-1] != '.' && suffix && strcmp(suffix, ".otf2") == 0)
        end = slash;
    while (end > path && end[-1] == '/')
        end--;
    const char *begin = end;
    while (begin > path && begin[-1] != '/')
        begin--;
    *length = (size_t)(end - begin);
    return begin;
}
