#include "base/decimal.h"

#include <locale.h>
#include <stdlib.h>

double rks_read_decimal(const char *text, char **end)
{
    /* glibc and musl hand out a built-in object for "C", so this neither allocates nor fails. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}
