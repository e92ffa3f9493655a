/* Wrappers of the POSIX calls that move data. */
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/descriptors.h"
#include "record/preload/wrap.h"
#include <aio.h>
#include <sys/uio.h>

static uintptr_t addresses_of(const struct iovec *parts, int count)
{
    uintptr_t addresses = 0;
    for (int i = 0; i < count; i++)
        addresses |= (uintptr_t)parts[i].iov_base;
    return addresses;
}

#define TRANSFERS(name, way, parameters, arguments, offset, addresses)                             \
    RKS_WRAP(ssize_t, name, parameters)                                                            \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);                          \
        if (!file) return RKS_NEXT(name) arguments;                                                \
        uint64_t start = rks_now();                                                                \
        ssize_t moved = RKS_NEXT(name) arguments;                                                  \
        if (moved >= 0)                                                                            \
            rks_count_transfer(file, way, offset, (uint64_t)moved, addresses,                      \
                               (rks_call){start, rks_now()});                                      \
        return moved;                                                                              \
    }

/* The offset -1 of preadv2() and pwritev2() means what RKS_AT_POSITION does. */
#define POSITIONAL_FAMILY(verb, way, bits, second)                                                 \
    TRANSFERS(p##verb##bits, way, (int fd, void *bytes, size_t size, off_t at),                    \
              (fd, bytes, size, at), at, (uintptr_t)bytes)                                         \
    TRANSFERS(p##verb##v##bits, way, (int fd, const struct iovec *parts, int count, off_t at),     \
              (fd, parts, count, at), at, addresses_of(parts, count))                              \
    TRANSFERS(p##verb##v##second, way,                                                             \
              (int fd, const struct iovec *parts, int count, off_t at, int flags),                 \
              (fd, parts, count, at, flags), at, addresses_of(parts, count))

#define TRANSFER_FAMILY(verb, way)                                                                 \
    TRANSFERS(verb, way, (int fd, void *bytes, size_t size), (fd, bytes, size), RKS_AT_POSITION,   \
              (uintptr_t)bytes)                                                                    \
    TRANSFERS(verb##v, way, (int fd, const struct iovec *parts, int count), (fd, parts, count),    \
              RKS_AT_POSITION, addresses_of(parts, count))                                         \
    POSITIONAL_FAMILY(verb, way, , 2)                                                              \
    POSITIONAL_FAMILY(verb, way, 64, 64v2)

TRANSFER_FAMILY(read, RKS_WAY_READ)
TRANSFER_FAMILY(write, RKS_WAY_WRITE)

TRANSFERS(__read_chk, RKS_WAY_READ, (int fd, void *bytes, size_t size, size_t room),
          (fd, bytes, size, room), RKS_AT_POSITION, (uintptr_t)bytes)
TRANSFERS(__pread_chk, RKS_WAY_READ, (int fd, void *bytes, size_t size, off_t at, size_t room),
          (fd, bytes, size, at, room), at, (uintptr_t)bytes)
TRANSFERS(__pread64_chk, RKS_WAY_READ, (int fd, void *bytes, size_t size, off_t at, size_t room),
          (fd, bytes, size, at, room), at, (uintptr_t)bytes)

/* The kernel has advanced `*after` by then. */
static void count_side(rks_mapped_file *file, rks_way way, const off_t *after, ssize_t moved,
                       rks_call call)
{
    if (file)
        rks_count_transfer(file, way, after ? *after - moved : RKS_AT_POSITION, (uint64_t)moved, 0,
                           call);
}

/* A copy inside the kernel, as cp and cat make, is a read and a write that share its time. */
#define COPIES(name, parameters, arguments, to_offset)                                             \
    RKS_WRAP(ssize_t, name, parameters)                                                            \
    {                                                                                              \
        rks_mapped_file *source = rks_descriptor_file(from, RKS_LAYER_POSIX);                      \
        rks_mapped_file *target = rks_descriptor_file(to, RKS_LAYER_POSIX);                        \
        if (!source && !target) return RKS_NEXT(name) arguments;                                   \
        uint64_t start = rks_now();                                                                \
        ssize_t moved = RKS_NEXT(name) arguments;                                                  \
        if (moved < 0) return moved;                                                               \
        uint64_t end = rks_now();                                                                  \
        uint64_t turn = !source ? start : !target || !moved ? end : start + (end - start) / 2;     \
        count_side(source, RKS_WAY_READ, from_at, moved, (rks_call){start, turn});                 \
        if (moved) count_side(target, RKS_WAY_WRITE, to_offset, moved, (rks_call){turn, end});     \
        return moved;                                                                              \
    }

COPIES(copy_file_range,
       (int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags), to_at)
COPIES(splice, (int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags), to_at)
COPIES(sendfile, (int to, int from, off_t *from_at, size_t size), (to, from, from_at, size), NULL)
COPIES(sendfile64, (int to, int from, off_t *from_at, size_t size), (to, from, from_at, size), NULL)

/* Asynchronous requests count when their result is collected. One that finds no place here is
 * reported as lost. */
enum { PENDING_PLACES = 8192, PENDING_PROBES = 64 };

static struct pending {
    const struct aiocb *request;
    uint64_t start;
    rks_way way;
} pending[PENDING_PLACES + PENDING_PROBES];

static struct pending *find_pending(const struct aiocb *request, const struct aiocb *held)
{
    struct pending *first = &pending[(uintptr_t)request / sizeof *request % PENDING_PLACES];
    for (struct pending *place = first; place < first + PENDING_PROBES; place++) {
        const struct aiocb *expected = held;
        if (RKS_LOAD(&place->request) == held && RKS_SWAP(&place->request, &expected, request))
            return place;
    }
    return NULL;
}

static void submitted(const struct aiocb *request, rks_way way)
{
    rks_mapped_file *file = rks_descriptor_file(request->aio_fildes, RKS_LAYER_POSIX);
    if (!file) return;
    struct pending *place = find_pending(request, request);
    if (!place) place = find_pending(request, NULL);
    if (!place) {
        rks_store_note_loss(rks_store_of(file), RKS_LAYER_POSIX, RKS_LOSS_SPACE);
        return;
    }
    place->start = rks_now();
    place->way = way;
}

static void submitted_list(struct aiocb *const *requests, int count)
{
    for (int i = 0; i < count; i++) {
        if (!requests[i] || requests[i]->aio_lio_opcode == LIO_NOP) continue;
        submitted(requests[i],
                  requests[i]->aio_lio_opcode == LIO_READ ? RKS_WAY_READ : RKS_WAY_WRITE);
    }
}

static ssize_t collected(const struct aiocb *request, ssize_t moved)
{
    struct pending *place = find_pending(request, request);
    if (!place) return moved;
    rks_mapped_file *file = rks_descriptor_file(request->aio_fildes, RKS_LAYER_POSIX);
    uint64_t end = rks_now();
    if (file && moved >= 0)
        rks_count_transfer(file, place->way, request->aio_offset, (uint64_t)moved,
                           (uintptr_t)request->aio_buf,
                           (rks_call){place->start < end ? place->start : end, end});
    RKS_PUBLISH(&place->request, NULL);
    return moved;
}

#define SUBMITS(name, way)                                                                         \
    RKS_WRAP(int, name, (struct aiocb * request))                                                  \
    {                                                                                              \
        submitted(request, way);                                                                   \
        return RKS_NEXT(name)(request);                                                            \
    }

#define AIO_FAMILY(bits)                                                                           \
    SUBMITS(aio_read##bits, RKS_WAY_READ)                                                          \
    SUBMITS(aio_write##bits, RKS_WAY_WRITE)                                                        \
    RKS_WRAP(int, lio_listio##bits,                                                                \
             (int mode, struct aiocb *const *requests, int count, void *event))                    \
    {                                                                                              \
        submitted_list(requests, count);                                                           \
        return RKS_NEXT(lio_listio##bits)(mode, requests, count, event);                           \
    }                                                                                              \
    RKS_WRAP(ssize_t, aio_return##bits, (struct aiocb * request))                                  \
    {                                                                                              \
        return collected(request, RKS_NEXT(aio_return##bits)(request));                            \
    }

AIO_FAMILY()
AIO_FAMILY(64)
