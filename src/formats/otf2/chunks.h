/* The framing of OTF2's event and definition files: records in chunks, seen through a window. */
#ifndef RKS_FORMATS_OTF2_CHUNKS_H
#define RKS_FORMATS_OTF2_CHUNKS_H

#include "base/cursor.h"
#include "trace/events.h"

enum { RKS_CHUNKS_WINDOW = 128 << 10, RKS_OTF2_LITTLE = 0x42, RKS_OTF2_BIG = 0x23 };

/* The types of records that are not events. */
enum {
    RKS_OTF2_END_OF_CHUNK,
    RKS_OTF2_END_OF_BUFFER,
    RKS_OTF2_END_OF_FILE,
    RKS_OTF2_CHUNK_HEADER,
    RKS_OTF2_TIMESTAMP = 5,
    RKS_OTF2_ATTRIBUTE_LIST,
};

/* OTF2 writes no length for the kinds that had a single integer field in its first version. */
static inline bool rks_otf2_lacks_length(unsigned kind)
{
    const uint32_t kinds = 1U << RKS_EVENT_ENTER | 1U << RKS_EVENT_LEAVE |
                           1U << RKS_EVENT_MPI_ISEND_COMPLETE | 1U << RKS_EVENT_MPI_IRECV_REQUEST |
                           1U << RKS_EVENT_MPI_REQUEST_TEST |
                           1U << RKS_EVENT_MPI_REQUEST_CANCELLED | 1U << RKS_EVENT_OMP_FORK |
                           1U << RKS_EVENT_OMP_TASK_CREATE | 1U << RKS_EVENT_OMP_TASK_SWITCH |
                           1U << RKS_EVENT_OMP_TASK_COMPLETE;
    return kind < 32 && (kinds >> kind & 1);
}

typedef enum rks_chunks_state {
    RKS_CHUNKS_READING,
    RKS_CHUNKS_ENDED,   /* at a proper end */
    RKS_CHUNKS_MISSING, /* there is no such file */
    RKS_CHUNKS_DAMAGED,
    RKS_CHUNKS_FAILED, /* by the machine's fault */
} rks_chunks_state;

/* Starts as {0} and serves one file after another. */
typedef struct rks_chunks {
    const uint8_t *at; /* the unread bytes in the window, all of one chunk */
    const uint8_t *end;
    bool big_endian;
    uint64_t events; /* the reader of an event file counts here, to be checked against headers */

    rks_chunks_state state;
    const char *problem; /* completes "FILE ...", if missing or damaged */
    int error_number;    /* if failed */

    size_t window;   /* bytes per read; 0 for the default */
    bool lets_go;    /* closes the file between reads */
    bool has_events; /* set by rks_chunks_open() */
    bool is_open;
    bool at_file_end;
    int folder;
    int fd;
    const char *name;
    uint64_t chunk_size;
    uint64_t chunk_end;
    uint64_t offset; /* of `end` in the file */
    uint64_t last_event;
    uint8_t *buffer;
    size_t capacity;
} rks_chunks;

/* `name` is relative to the open `folder`, and must last while the file is read. */
void rks_chunks_open(rks_chunks *file, int folder, const char *name, uint64_t chunk_size,
                     bool has_events);
void rks_chunks_release(rks_chunks *file);

/* The next three return false once the state is no longer RKS_CHUNKS_READING. */
bool rks_chunks_next_type(rks_chunks *file, unsigned *type);
/* What follows the type: a length and that many bytes, or exactly `size` bytes. The cursor is valid
 * until the next call. */
bool rks_chunks_record(rks_chunks *file, rks_cursor *body);
bool rks_chunks_bytes(rks_chunks *file, uint64_t size, rks_cursor *body);
/* A record that is one integer field, without a length. */
bool rks_chunks_bare_integer(rks_chunks *file, rks_cursor *body);

/* Ends the reading. Returns false. */
bool rks_chunks_damage(rks_chunks *file, const char *problem);
#define RKS_CHUNKS_CORRUPT "is corrupt"

/* RKS_OK unless the state is RKS_CHUNKS_FAILED. `folder` is for the message, and may be NULL. */
rks_status rks_chunks_status(const rks_chunks *file, const char *folder, rks_error *err);

/* An integer field of at most `most` bytes: a size byte and the bytes, or 0xFF for all ones. */
static inline uint64_t rks_otf2_integer(rks_cursor *in, unsigned most)
{
    uint64_t size = rks_cursor_uint(in, 1);
    if (size == 0xFF) return UINT64_MAX >> (64 - 8 * most);
    if (size > most) in->overrun = true;
    return size == 0 || size > most ? 0 : rks_cursor_uint(in, size);
}

/* The stored bits of a field of any type. */
static inline uint64_t rks_otf2_field(rks_cursor *in, rks_type type)
{
    const rks_type_info *info = &rks_types[type];
    bool is_whole = info->size <= 2 || info->form == RKS_FORM_FLOATING || type == RKS_TYPE_TIME;
    return is_whole ? rks_cursor_uint(in, info->size) : rks_otf2_integer(in, info->size);
}

#endif
