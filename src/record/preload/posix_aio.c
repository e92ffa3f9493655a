/* Wrappers of POSIX AIO. As in Darshan, a request lasts until its result is collected. */
#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/wrap.h"
#include <aio.h>

/* A request that finds no place here is reported as lost. */
enum { PENDING_PLACES = 8192, PENDING_PROBES = 64 };

struct pending {
    const struct aiocb *request;
    uint64_t start;
    rks_way way;
};

static void *pending_table;

static struct pending *find_pending(const struct aiocb *request, const struct aiocb *held)
{
    struct pending *pending =
        rks_table(&pending_table, (PENDING_PLACES + PENDING_PROBES) * sizeof *pending);
    if (!pending) return NULL;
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
    rks_mark_file(file, RKS_FILE_ASYNC);
    struct pending *place = find_pending(request, request);
    if (!place) place = find_pending(request, NULL);
    if (!place) {
        rks_store_note_loss(RKS_LAYER_POSIX, RKS_LOSS_SPACE);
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
    RKS_WRAP_RT(int, name, (struct aiocb * request))                                               \
    {                                                                                              \
        submitted(request, way);                                                                   \
        return RKS_NEXT(name)(request);                                                            \
    }

#define AIO_FAMILY(bits)                                                                           \
    SUBMITS(aio_read##bits, RKS_WAY_READ)                                                          \
    SUBMITS(aio_write##bits, RKS_WAY_WRITE)                                                        \
    RKS_WRAP_RT(int, lio_listio##bits,                                                             \
                (int mode, struct aiocb *const *requests, int count, void *event))                 \
    {                                                                                              \
        submitted_list(requests, count);                                                           \
        return RKS_NEXT(lio_listio##bits)(mode, requests, count, event);                           \
    }                                                                                              \
    RKS_WRAP_RT(ssize_t, aio_return##bits, (struct aiocb * request))                               \
    {                                                                                              \
        return collected(request, RKS_NEXT(aio_return##bits)(request));                            \
    }

AIO_FAMILY()
AIO_FAMILY(64)
