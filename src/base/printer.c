#include "base/printer.h"

#include "base/text.h"
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

rks_status rks_printer_open(rks_printer *out, FILE *stream, const char *name, rks_error *err)
{
    char *buffer = malloc(RKS_PRINTER_ROOM);
    *out = (rks_printer){.at = buffer, .buffer = buffer, .stream = stream, .name = name};
    return buffer ? RKS_OK : rks_fail_memory(err);
}

void rks_printer_release(rks_printer *out)
{
    free(out->buffer);
    *out = (rks_printer){0};
}

static void note_failure(rks_printer *out)
{
    if (!out->failure) out->failure = errno ? errno : EIO;
}

FILE *rks_printer_drain(rks_printer *out)
{
    size_t size = (size_t)(out->at - out->buffer);
    if (!out->failure && fwrite(out->buffer, 1, size, out->stream) != size) note_failure(out);
    out->at = out->buffer;
    return out->stream;
}

rks_status rks_printer_check(const rks_printer *out, rks_error *err)
{
    if (!out->failure) return RKS_OK;
    errno = out->failure;
    return rks_fail_errno(err, "cannot write %s", out->name);
}

rks_status rks_printer_finish(rks_printer *out, rks_error *err)
{
    if (fflush(rks_printer_drain(out)) != 0 || ferror(out->stream)) note_failure(out);
    return rks_printer_check(out, err);
}

void rks_print_bytes(rks_printer *out, const void *bytes, size_t size)
{
    if (size <= RKS_PRINTER_ROOM)
        out->at = rks_write_bytes(rks_printer_room(out, size), bytes, size);
    else if (fwrite(bytes, 1, size, rks_printer_drain(out)) != size)
        note_failure(out);
}

void rks_print(rks_printer *out, const char *text)
{
    rks_print_bytes(out, text, strlen(text));
}

void rks_printf(rks_printer *out, const char *format, ...)
{
    size_t room = RKS_PRINTER_ROOM - (size_t)(out->at - out->buffer);
    va_list values;
    va_start(values, format);
    int size = vsnprintf(out->at, room, format, values);
    va_end(values);
    if (size >= 0 && (size_t)size < room) {
        out->at += size;
        return;
    }
    va_start(values, format);
    if (vfprintf(rks_printer_drain(out), format, values) < 0) note_failure(out);
    va_end(values);
}

/* Whether text is printable ASCII with none of `special`, and so needs no escaping. */
static bool is_plain(const char *text, const char *special)
{
    for (const char *at = text; *at; at++)
        if ((unsigned char)*at < ' ' || (unsigned char)*at > '~') return false;
    return !strpbrk(text, special);
}

void rks_print_json_string(rks_printer *out, const char *text)
{
    if (!is_plain(text, "\"\\<>&")) {
        rks_put_json_string(rks_printer_drain(out), text);
        return;
    }
    rks_print_bytes(out, "\"", 1);
    rks_print(out, text);
    rks_print_bytes(out, "\"", 1);
}

void rks_print_csv_text(rks_printer *out, const char *text)
{
    if (is_plain(text, "\",") && !(*text && strchr("=+-@ ", *text)))
        rks_print(out, text);
    else
        rks_put_csv_text(rks_printer_drain(out), text);
}

void rks_print_number(rks_printer *out, double value, const char *otherwise)
{
    if (isfinite(value))
        out->at = rks_write_number(rks_printer_room(out, RKS_INTEGER_ROOM), value);
    else
        rks_print(out, otherwise);
}
