#include "formats/otf2/chunks.h"
#include "base/array.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { HEADER_BYTES = 18, LONG_RECORD = 0xFF, PAGE = 4096 };

static void close_file(rks_chunks *file)
{
    if (file->is_open) close(file->fd);
    file->is_open = false;
}

static bool stop(rks_chunks *file, rks_chunks_state state, const char *problem)
{
    if (file->state == RKS_CHUNKS_READING) {
        file->state = state;
        file->problem = problem;
    }
    file->at = file->end;
    close_file(file);
    return false;
}

bool rks_chunks_damage(rks_chunks *file, const char *problem)
{
    return stop(file, RKS_CHUNKS_DAMAGED, problem);
}

static bool stop_for_errno(rks_chunks *file)
{
    file->error_number = errno;
    switch (errno) {
    case ENOENT:
    case ENOTDIR: return stop(file, RKS_CHUNKS_MISSING, "is missing");
    case EACCES: return rks_chunks_damage(file, "cannot be read (permission denied)");
    case EISDIR:
    case ESPIPE:
    case ELOOP:
    case ENXIO: return rks_chunks_damage(file, "is not an ordinary file");
    default: return stop(file, RKS_CHUNKS_FAILED, NULL);
    }
}

/* Keeps the unread bytes just before a page boundary, since the kernel copies to one much faster.
 */
static uint8_t *make_room(rks_chunks *file, size_t size)
{
    size_t unread = (size_t)(file->end - file->at);
    size_t boundary = rks_align(unread + 1, PAGE);
    uint8_t *buffer = file->buffer;
    if (boundary + size > file->capacity) {
        size_t capacity = rks_align(boundary + size, PAGE);
        if (!(buffer = aligned_alloc(PAGE, capacity))) return NULL;
        file->capacity = capacity;
    }
    if (unread > 0) memmove(buffer + boundary - unread, file->at, unread);
    if (buffer != file->buffer) free(file->buffer);
    file->buffer = buffer;
    file->at = buffer + boundary - unread;
    file->end = buffer + boundary;
    return buffer + boundary;
}

static bool read_more(rks_chunks *file, size_t least)
{
    size_t size = RKS_MAX(file->window ? file->window : RKS_CHUNKS_WINDOW, rks_align(least, PAGE));
    size = RKS_MIN(size, file->chunk_end - file->offset);
    uint8_t *room = make_room(file, size);
    if (!room) {
        errno = ENOMEM;
        return stop_for_errno(file);
    }
    if (!file->is_open) {
        file->fd = openat(file->folder, file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (file->fd < 0) return stop_for_errno(file);
        file->is_open = true;
    }
    ssize_t got = pread(file->fd, room, size, (off_t)file->offset);
    if (got < 0) return errno == EINTR || stop_for_errno(file);
    file->end += got;
    file->offset += (uint64_t)got;
    file->at_file_end = got == 0;
    if (file->lets_go) close_file(file);
    return true;
}

static bool need(rks_chunks *file, uint64_t size)
{
    while ((size_t)(file->end - file->at) < size) {
        uint64_t lacking = size - (size_t)(file->end - file->at);
        if (file->state != RKS_CHUNKS_READING) return false;
        if (lacking > file->chunk_end - file->offset)
            return rks_chunks_damage(file, RKS_CHUNKS_CORRUPT);
        if (file->at_file_end)
            return rks_chunks_damage(file, file->offset ? "is cut short" : "is empty");
        if (!read_more(file, lacking)) return false;
    }
    return true;
}

bool rks_chunks_bytes(rks_chunks *file, uint64_t size, rks_cursor *body)
{
    if (!need(file, size)) return false;
    *body = (rks_cursor){file->at, file->at + size, file->big_endian, false};
    file->at += size;
    return true;
}

bool rks_chunks_record(rks_chunks *file, rks_cursor *body)
{
    if (!need(file, 1)) return false;
    uint64_t size = *file->at++;
    if (size == LONG_RECORD) {
        if (!rks_chunks_bytes(file, 8, body)) return false;
        size = rks_cursor_uint(body, 8);
    }
    return rks_chunks_bytes(file, size, body);
}

bool rks_chunks_bare_integer(rks_chunks *file, rks_cursor *body)
{
    return need(file, 1) && rks_chunks_bytes(file, *file->at > 8 ? 1 : 1U + *file->at, body);
}

static bool start_chunk(rks_chunks *file)
{
    file->at = file->end;
    file->offset = file->chunk_end;
    file->chunk_end += file->chunk_size;
    rks_cursor header;
    if (!rks_chunks_bytes(file, HEADER_BYTES, &header)) return false;
    uint64_t type = rks_cursor_uint(&header, 1);
    uint64_t order = rks_cursor_uint(&header, 1);
    if (type != RKS_OTF2_CHUNK_HEADER || (order != RKS_OTF2_LITTLE && order != RKS_OTF2_BIG))
        return rks_chunks_damage(file, RKS_CHUNKS_CORRUPT);
    header.big_endian = file->big_endian = order == RKS_OTF2_BIG;
    rks_cursor_take(&header, 8);
    file->last_event = rks_cursor_uint(&header, 8);
    return true;
}

void rks_chunks_open(rks_chunks *file, int folder, const char *name, uint64_t chunk_size,
                     bool has_events)
{
    close_file(file);
    *file = (rks_chunks){.window = file->window,
                         .lets_go = file->lets_go,
                         .has_events = has_events,
                         .folder = folder,
                         .name = name,
                         .chunk_size = chunk_size,
                         .buffer = file->buffer,
                         .capacity = file->capacity};
    start_chunk(file);
}

bool rks_chunks_next_type(rks_chunks *file, unsigned *type)
{
    while (need(file, 1)) {
        *type = *file->at++;
        if (*type > RKS_OTF2_CHUNK_HEADER) return true;
        if (*type != RKS_OTF2_END_OF_CHUNK && *type != RKS_OTF2_END_OF_FILE)
            return rks_chunks_damage(file, RKS_CHUNKS_CORRUPT);
        if (file->has_events && file->events != file->last_event)
            return rks_chunks_damage(file, "lacks events that it announces");
        if (*type == RKS_OTF2_END_OF_FILE) {
            bool fills_chunk = file->at == file->end && file->offset == file->chunk_end;
            return (fills_chunk || need(file, 1)) && stop(file, RKS_CHUNKS_ENDED, NULL);
        }
        if (!start_chunk(file)) break;
    }
    return false;
}

rks_status rks_chunks_status(const rks_chunks *file, const char *folder, rks_error *err)
{
    if (file->state != RKS_CHUNKS_FAILED) return RKS_OK;
    if (file->error_number == ENOMEM) return rks_fail_memory(err);
    errno = file->error_number;
    return rks_fail_errno(err, "cannot read %s%s%s", folder ? folder : "", folder ? "/" : "",
                          file->name);
}

void rks_chunks_release(rks_chunks *file)
{
    close_file(file);
    free(file->buffer);
    *file = (rks_chunks){0};
}
