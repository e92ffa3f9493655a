#include "suggest.h"

#include <ctype.h>
#include <string.h>

/* Whether at most `edits` letters must be added, dropped, changed or swapped. */
static bool is_within(const char *a, const char *b, int edits)
{
    for (; *a && tolower((unsigned char)*a) == *b; a++)
        b++;
    if (!*a || !*b) return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits == 0) return false;
    return is_within(a + 1, b, edits - 1) || is_within(a, b + 1, edits - 1) ||
           is_within(a + 1, b + 1, edits - 1) ||
           (a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, edits - 1));
}

void cli_consider(cli_suggestion *best, const char *name)
{
    size_t length = strlen(best->typed);
    int likeness = 0;
    if (is_within(best->typed, name, 1))
        likeness = 3;
    else if (length >= 3 && strncmp(best->typed, name, length) == 0)
        likeness = 2;
    else if (length >= 6 && is_within(best->typed, name, 2))
        likeness = 1;
    if (likeness > best->likeness) *best = (cli_suggestion){best->typed, name, likeness};
}
