#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

char *rks_format(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return length < 0 ? NULL : text;
}

uint32_t rks_text_next(const char **text)
{
    if ((uint8_t) * *text < 0x80) return (uint8_t) * (*text)++;
    utf8proc_int32_t character;
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)*text, (utf8proc_ssize_t)strnlen(*text, 4), &character);
    *text += length > 0 ? length : 1;
    return length > 0 ? (uint32_t)character : 0xFFFD;
}

void rks_put_json_string(FILE *stream, const char *text)
{
    fputc_unlocked('"', stream);
    while (*text) {
        uint32_t c = rks_text_next(&text);
        if (c == '"' || c == '\\') fputc_unlocked('\\', stream);
        if (c >= ' ' && c < 0x7F)
            fputc_unlocked((int)c, stream);
        else if (c < 0x10000)
            fprintf(stream, "\\u%04x", c);
        else
            fprintf(stream, "\\u%04x\\u%04x", 0xD7C0 + (c >> 10), 0xDC00 + (c & 0x3FF));
    }
    fputc_unlocked('"', stream);
}

static bool is_unprintable(uint32_t c)
{
    return c < ' ' || (c >= 0x7F && c < 0xA0) || c == 0xFFFD;
}

void rks_put_csv_text(FILE *stream, const char *text)
{
    rks_put_csv_text_for(stream, text, stream);
}

void rks_put_csv_text_for(FILE *stream, const char *text, FILE *destination)
{
    bool formula = *text && strchr("=+-@\t\r", *text);
    bool quoted = formula || text[strcspn(text, ",;\"\r\n\t")];
    if (quoted) fputs(formula ? "\"'" : "\"", stream);
    while (*text) {
        const char *start = text;
        uint32_t c = rks_text_next(&text);
        if (c == '"') fputc_unlocked('"', stream);
        if (is_unprintable(c) && isatty(fileno(destination)))
            fputc_unlocked('?', stream);
        else
            fwrite_unlocked(start, 1, (size_t)(text - start), stream);
    }
    if (quoted) fputc_unlocked('"', stream);
}

void rks_put_printable(FILE *stream, const char *text)
{
    while (*text) {
        const char *start = text;
        uint32_t c = rks_text_next(&text);
        if (is_unprintable(c))
            fputc_unlocked('?', stream);
        else
            fwrite_unlocked(start, 1, (size_t)(text - start), stream);
    }
}

char *rks_text_line(char **rest, size_t *line_number)
{
    if (*line_number == 0 && *rest && strncmp(*rest, "\xEF\xBB\xBF", 3) == 0) *rest += 3;
    while (*rest && **rest) {
        char *line = *rest;
        char *end = line + strcspn(line, "\r\n");
        *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        ++*line_number;
        line += strspn(line, " \t");
        while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        if (end > line) return line;
    }
    return NULL;
}
