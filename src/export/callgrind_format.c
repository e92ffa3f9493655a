#include "export/callgrind_format.h"

#include "base/text.h"
#include <inttypes.h>

rks_callgrind rks_callgrind_begin(FILE *stream, const char *command, const char *const *events,
                                  size_t event_count)
{
    if (command) {
        fputs("# callgrind format\nversion: 1\ncreator: rankscope\ncmd: ", stream);
        rks_put_printable(stream, command);
        fputc('\n', stream);
    }
    fputs("events:", stream);
    for (size_t i = 0; i < event_count; i++)
        fprintf(stream, " %s", events[i]);
    fputc('\n', stream);
    return (rks_callgrind){.stream = stream, .event_count = event_count};
}

static void put_name(rks_callgrind *out, const char *key, const char *name)
{
    fputs(key, out->stream);
    /* A leading "(1)" would be read as an alias, unless a real alias stands before it. */
    if (name[0] == '(') fprintf(out->stream, "(%" PRIu64 ") ", ++out->last_alias);
    rks_put_printable(out->stream, name[0] ? name : "???");
    fputc('\n', out->stream);
}

static char *prepend_number(char *at, uint64_t value)
{
    do {
        *--at = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    return at;
}

static void put_numbers(rks_callgrind *out, uint64_t first, const uint64_t *rest, size_t count)
{
    char line[(RKS_CALLGRIND_MOST_EVENTS + 1) * 21];
    char *end = line + sizeof line;
    char *at = end;
    *--at = '\n';
    while (count--) {
        at = prepend_number(at, rest[count]);
        *--at = ' ';
    }
    at = prepend_number(at, first);
    fwrite(at, 1, (size_t)(end - at), out->stream);
}

void rks_callgrind_self(rks_callgrind *out, const rks_callgrind_function *function,
                        const uint64_t *costs)
{
    put_name(out, "\nfl=", function->file);
    put_name(out, "ob=", function->object);
    put_name(out, "fn=", function->name);
    put_numbers(out, function->line, costs, out->event_count);
}

void rks_callgrind_call(rks_callgrind *out, const rks_callgrind_function *caller,
                        const rks_callgrind_function *callee, uint64_t calls, const uint64_t *costs)
{
    put_name(out, "cfl=", callee->file);
    put_name(out, "cob=", callee->object);
    put_name(out, "cfn=", callee->name);
    fputs("calls=", out->stream);
    put_numbers(out, calls, &(uint64_t){callee->line}, 1);
    put_numbers(out, caller->line, costs, out->event_count);
}
