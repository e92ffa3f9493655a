#include "serve/reply.h"

#include "base/array.h"
#include "base/file.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE = 1 << 14 };

/* The token is in the URL, so no referrer may leave and nothing may be kept. */
static const char guard_headers[] =
    "Content-Security-Policy: default-src 'self'; img-src 'self' data: blob:; media-src blob:; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; form-action 'none'\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Cache-Control: no-store\r\n";

/* Whether a body should follow. `header` and `value` add one header, unless NULL. */
static bool begin(struct mg_connection *link, int code, const char *name, uint64_t length,
                  const char *header, const char *value)
{
    char text[96];
    const char *type = strstr(name, ".pv3dbin") ? NULL : mg_get_builtin_mime_type(name);
    mg_response_header_start(link, code);
    mg_response_header_add_lines(link, guard_headers);
    if (!rks_server_may_be_framed(mg_get_request_info(link)->user_data))
        mg_response_header_add(link, "Content-Security-Policy", "frame-ancestors 'self'", -1);
    snprintf(text, sizeof text, "%s; charset=utf-8", type ? type : "");
    mg_response_header_add(link, "Content-Type", type ? text : "application/octet-stream", -1);
    snprintf(text, sizeof text, "%" PRIu64, length);
    mg_response_header_add(link, "Content-Length", text, -1);
    if (header) mg_response_header_add(link, header, value, -1);
    mg_response_header_send(link);
    return strcmp(mg_get_request_info(link)->request_method, "HEAD") != 0;
}

int rks_reply_bytes(struct mg_connection *link, const char *name, const char *bytes, size_t size)
{
    if (begin(link, 200, name, size, NULL, NULL)) mg_write(link, bytes, size);
    return 200;
}

int rks_reply_error(struct mg_connection *link, int code, const char *message)
{
    if (begin(link, code, "error.txt", strlen(message) + 1, NULL, NULL))
        mg_printf(link, "%s\n", message);
    return code;
}

int rks_reply_redirect(struct mg_connection *link, const char *location)
{
    begin(link, 302, "none.txt", 0, "Location", location);
    return 302;
}

/* RFC 9110, 14.1.2. The library's own reading of it knows neither "-N" nor a range past the end.
 * False for a header that is to be ignored, which several ranges may be. */
static bool read_range(const char *header, uint64_t size, uint64_t *from, uint64_t *to)
{
    if (!header || strncasecmp(header, "bytes=", 6) != 0) return false;
    char *at = (char *)header + 6;
    bool has_first = isdigit((unsigned char)*at);
    uint64_t first = has_first ? strtoull(at, &at, 10) : 0;
    if (*at++ != '-') return false;
    bool has_last = isdigit((unsigned char)*at);
    uint64_t last = has_last ? strtoull(at, &at, 10) : UINT64_MAX;
    if (*at || (!has_first && !has_last) || first > last) return false;
    *from = has_first ? first : size - RKS_MIN(last, size);
    *to = has_first && last < size ? last + 1 : size;
    return true;
}

int rks_reply_file(struct mg_connection *link, const char *name, int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0) return rks_reply_error(link, 500, "The file can no longer be read.");
    uint64_t size = (uint64_t)file.st_size;
    uint64_t from = 0;
    uint64_t to = size;
    char range[96];
    bool partial = read_range(mg_get_header(link, "Range"), size, &from, &to);
    if (partial && from >= to) {
        snprintf(range, sizeof range, "bytes */%" PRIu64, size);
        begin(link, 416, name, 0, "Content-Range", range);
        return 416;
    }
    snprintf(range, sizeof range, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, from, to - 1, size);
    bool more = partial ? begin(link, 206, name, to - from, "Content-Range", range)
                        : begin(link, 200, name, size, "Accept-Ranges", "bytes");
    for (; more && from < to; from += PIECE) {
        char piece[PIECE];
        size_t length = RKS_MIN(to - from, PIECE);
        more = rks_file_read_at(fd, name, from, piece, length, NULL) == RKS_OK &&
               mg_write(link, piece, length) > 0;
        if (!more) mg_disable_connection_keep_alive(link);
    }
    return partial ? 206 : 200;
}
