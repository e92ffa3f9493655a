#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(rks_error *err, const char *cause)
{
    size_t used = strlen(err->message);
    if (snprintf(err->message + used, sizeof err->message - used, ": %s", cause) < 0)
        err->message[used] = '\0';
}

static void set(rks_error *err, rks_status status, const char *format, va_list values)
{
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, values);
}

void rks_error_set(rks_error *err, rks_status status, const char *format, ...)
{
    if (!err) return;
    va_list values;
    va_start(values, format);
    set(err, status, format, values);
    va_end(values);
}

void rks_error_set_errno(rks_error *err, const char *format, ...)
{
    if (!err) return;
    int cause = errno;
    char text[128];
    va_list values;
    va_start(values, format);
    set(err, RKS_ERR_IO, format, values);
    va_end(values);
    append(err, strerror_r(cause, text, sizeof text));
    errno = cause;
}

void rks_error_prefix(rks_error *err, const char *format, ...)
{
    if (!err) return;
    rks_error cause = *err;
    va_list values;
    va_start(values, format);
    set(err, cause.status, format, values);
    va_end(values);
    append(err, cause.message);
}
