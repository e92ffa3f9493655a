/* A request counts when it is submitted, since the program may reuse its memory at once, or collect
 * its result without any call. Its time is what the program spent submitting it and waiting for it.
 * The time in which the program went on with its work is no loss, and is not counted. */
#include "record/preload/libaio.h"

#include "record/preload/clock.h"
#include "record/preload/descriptors.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <sys/uio.h>

enum { PLACES = 4096 };

/* A request that loses its place to another loses only the correction of a short transfer. */
typedef struct pending {
    uint64_t address;
    rks_mapped_file *file;
    uint64_t size;
    uint64_t submitted;
    rks_way way;
} pending;

static void *table;
static pending latest;
static int64_t outstanding;

static pending *place_of(uint64_t address)
{
    pending *places = rks_table(&table, PLACES * sizeof *places);
    return places ? &places[(address * 0x9E3779B97F4A7C15U >> 32) % PLACES] : NULL;
}

/* The requests of one call share its time equally. */
static rks_call share_of(rks_call call, long index, long count)
{
    uint64_t each = (call.end - call.start) / (uint64_t)count;
    uint64_t start = call.start + each * (uint64_t)index;
    return (rks_call){start, index + 1 == count ? call.end : start + each};
}

static uint64_t size_of(const struct iocb *request)
{
    if (request->aio_lio_opcode <= IOCB_CMD_PWRITE) return request->aio_nbytes;
    const struct iovec *parts = rks_pointer((long)request->aio_buf);
    uint64_t size = 0;
    for (uint64_t i = 0; i < request->aio_nbytes; i++)
        size += parts[i].iov_len;
    return size;
}

/* What is counted of a request. */
typedef struct request {
    pending entry;
    int64_t offset;
    uintptr_t buffer;
    rks_rare sync; /* RKS_RARE_COUNT for a transfer */
} request;

enum { BATCH = RKS_SCRATCH_SIZE / sizeof(request) };

static request read_request(const struct iocb *block, uint64_t start)
{
    unsigned command = block->aio_lio_opcode;
    bool reads = command == IOCB_CMD_PREAD || command == IOCB_CMD_PREADV;
    bool writes = command == IOCB_CMD_PWRITE || command == IOCB_CMD_PWRITEV;
    rks_rare sync = command == IOCB_CMD_FSYNC    ? RKS_RARE_SYNCS
                    : command == IOCB_CMD_FDSYNC ? RKS_RARE_DATA_SYNCS
                                                 : RKS_RARE_COUNT;
    rks_mapped_file *file = reads || writes || sync != RKS_RARE_COUNT
                                ? rks_descriptor_file((int)block->aio_fildes, RKS_LAYER_POSIX)
                                : NULL;
    pending entry = {(uintptr_t)block, file, reads || writes ? size_of(block) : 0, start,
                     reads ? RKS_WAY_READ : RKS_WAY_WRITE};
    pending *place = place_of(entry.address);
    if (place) *place = entry;
    return (request){entry, block->aio_offset, block->aio_buf, sync};
}

static void count_request(const request *taken, rks_call call)
{
    const pending *entry = &taken->entry;
    RKS_ADD(&outstanding, 1);
    latest = *entry;
    if (!entry->file) return;
    rks_mark_file(entry->file, RKS_FILE_ASYNC);
    if (taken->sync != RKS_RARE_COUNT)
        rks_count_sync(entry->file, taken->sync, call);
    else
        rks_count_transfer(entry->file, entry->way, taken->offset, entry->size, taken->buffer,
                           call);
    rks_mapped_thread *thread = rks_thread_block();
    if (thread) thread->async_bytes[entry->way] += entry->size;
}

/* Another thread may collect a request and free it before the call returns, so each is read before
 * it is submitted. A long list goes to the kernel in batches, up to the first that falls short. */
long rks_libaio_submit(rks_libaio_submit_fn *submit, void *context, long count,
                       struct iocb **blocks)
{
    request *batch = count > 0 && blocks && rks_recording() ? (void *)rks_scratch_take() : NULL;
    if (!batch) return submit(context, count, blocks);
    long done = 0;
    long taken = 0;
    for (long size = 0; taken == size && done < count;) {
        size = count - done < BATCH ? count - done : BATCH;
        uint64_t start = rks_now();
        for (long i = 0; i < size && blocks[done + i]; i++)
            batch[i] = read_request(blocks[done + i], start);
        taken = submit(context, size, blocks + done);
        rks_call call = {start, rks_now()};
        for (long i = 0; i < taken; i++)
            count_request(&batch[i], share_of(call, i, taken));
        if (taken > 0) done += taken;
    }
    rks_scratch_return((char *)batch);
    return done ? done : taken;
}

/* A thread may have begun to wait long before there was anything to wait for. */
static void count_wait(pending entry, rks_call call)
{
    if (call.start < entry.submitted) call.start = entry.submitted;
    if (entry.file && call.start < call.end) rks_count_wait(entry.file, entry.way, call);
}

void rks_libaio_reaped(const struct io_event *events, long count, uint64_t start)
{
    rks_call call = {start, rks_now()};
    if (RKS_ADD(&outstanding, -count) > 0 && count == 0) count_wait(latest, call);
    for (long i = 0; i < count; i++) {
        const pending *place = place_of(events[i].obj);
        pending entry = place ? *place : latest;
        uint64_t moved = events[i].res > 0 ? (uint64_t)events[i].res : 0;
        if (entry.address != events[i].obj)
            entry = latest;
        else if (entry.file && moved < entry.size)
            rks_count_shortfall(entry.file, entry.way, entry.size - moved);
        count_wait(entry, share_of(call, i, count));
    }
}

/* The program may load libaio later or privately. It only passes these calls to the kernel. */
static int as_libaio(long result)
{
    return result < 0 ? -errno : (int)result;
}

static int submit_by_kernel(void *context, long count, struct iocb **requests)
{
    return as_libaio(rks_syscall(SYS_io_submit, context, count, requests));
}

static int reap_by_kernel(void *context, long least, long most, struct io_event *events,
                          void *timeout)
{
    return as_libaio(rks_syscall(SYS_io_getevents, context, least, most, events, timeout));
}

static int reap_masked_by_kernel(void *context, long least, long most, struct io_event *events,
                                 void *timeout, void *mask)
{
    const struct {
        void *mask;
        size_t size;
    } signals = {mask, sizeof(uint64_t)};
    return as_libaio(
        rks_syscall(RKS_SYS_IO_PGETEVENTS, context, least, most, events, timeout, &signals));
}

RKS_DEFINE_NEXT(io_submit, (rks_any_fn *)submit_by_kernel, NULL);

static long submit_by_libaio(void *context, long count, struct iocb **blocks)
{
    rks_this_thread.in_libaio = true;
    int result =
        ((__typeof__(&submit_by_kernel))rks_next_function(&next_io_submit))(context, count, blocks);
    rks_this_thread.in_libaio = false;
    return result;
}

RKS_STAND_IN(int, io_submit, (void *context, long count, struct iocb **blocks))
{
    return (int)rks_libaio_submit(submit_by_libaio, context, count, blocks);
}

#define REAPS(name, fallback, parameters, arguments)                                               \
    RKS_WRAP_OR(int, name, parameters, fallback)                                                   \
    {                                                                                              \
        uint64_t start = rks_begin();                                                              \
        rks_this_thread.in_libaio = true;                                                          \
        int result = RKS_NEXT(name) arguments;                                                     \
        rks_this_thread.in_libaio = false;                                                         \
        if (start && result >= 0) rks_libaio_reaped(events, result, start);                        \
        return result;                                                                             \
    }

REAPS(io_getevents, reap_by_kernel,
      (void *context, long least, long most, struct io_event *events, void *timeout),
      (context, least, most, events, timeout))
REAPS(io_pgetevents, reap_masked_by_kernel,
      (void *context, long least, long most, struct io_event *events, void *timeout, void *mask),
      (context, least, most, events, timeout, mask))
