/* Wrappers of the POSIX calls that move data. */
#include "record/preload/clock.h"
#include "record/preload/count.h"
#include "record/preload/descriptors.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static uintptr_t addresses_of(const struct iovec *parts, int count)
{
    uintptr_t addresses = 0;
    for (int i = 0; i < count; i++)
        addresses |= (uintptr_t)parts[i].iov_base;
    return addresses;
}

static inline bool is_synced_write(rks_way way, int flags)
{
    enum { SYNCING = 2 | 4 }; /* RWF_DSYNC and RWF_SYNC, which old headers lack */
    return way == RKS_WAY_WRITE && (flags & SYNCING);
}

#define TRANSFERS(name, way, parameters, arguments, offset, addresses)                             \
    TRANSFERS_OR(name, NULL, way, parameters, arguments, offset, addresses, 0)
#define TRANSFERS_OR(name, fallback, way, parameters, arguments, offset, addresses, flags)         \
    RKS_WRAP_OR(ssize_t, name, parameters, fallback)                                               \
    {                                                                                              \
        rks_mapped_file *file = rks_descriptor_file(fd, RKS_LAYER_POSIX);                          \
        if (!file) return RKS_NEXT(name) arguments;                                                \
        uint64_t start = rks_now();                                                                \
        ssize_t moved = RKS_NEXT(name) arguments;                                                  \
        if (moved > 0 && is_synced_write(way, flags)) rks_count_only(file, RKS_RARE_DATA_SYNCS);   \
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
    TRANSFERS_OR(p##verb##v##second, verb##_with_flags, way,                                       \
                 (int fd, const struct iovec *parts, int count, off_t at, int flags),              \
                 (fd, parts, count, at, flags), at, addresses_of(parts, count), flags)

/* preadv2() and pwritev2() for a C library without them. As in glibc, flags need a new kernel. */
#define WITH_FLAGS(verb, call_number)                                                              \
    static ssize_t verb##_with_flags(int fd, const struct iovec *parts, int count, off_t at,       \
                                     int flags)                                                    \
    {                                                                                              \
        if (!flags)                                                                                \
            return rks_syscall(at == -1 ? SYS_##verb##v : SYS_p##verb##v, fd, parts, count, at,    \
                               0L);                                                                \
        ssize_t moved = rks_syscall(call_number, fd, parts, count, at, 0L, flags);                 \
        if (moved < 0 && errno == ENOSYS) errno = ENOTSUP;                                         \
        return moved;                                                                              \
    }

WITH_FLAGS(read, RKS_SYS_PREADV2)
WITH_FLAGS(write, RKS_SYS_PWRITEV2)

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
    rks_count_transfer(file, way, after ? *after - moved : RKS_AT_POSITION, (uint64_t)moved, 0,
                       call);
}

static bool is_storage(const rks_mapped_file *file)
{
    return file != &rks_outside[RKS_OUTSIDE_NO_STORAGE];
}

static ssize_t copy_by_kernel(int from, off_t *from_at, int to, off_t *to_at, size_t size,
                              unsigned flags)
{
    return rks_syscall(RKS_SYS_COPY_FILE_RANGE, from, from_at, to, to_at, size, flags);
}

/* A copy inside the kernel, as cp and cat make, is a read and a write that share its time. */
#define COPIES(name, fallback, parameters, arguments, to_offset)                                   \
    RKS_WRAP_OR(ssize_t, name, parameters, fallback)                                               \
    {                                                                                              \
        rks_mapped_file *source = rks_descriptor_file(from, RKS_LAYER_POSIX);                      \
        rks_mapped_file *target = rks_descriptor_file(to, RKS_LAYER_POSIX);                        \
        if (!source || !target) return RKS_NEXT(name) arguments;                                   \
        uint64_t start = rks_now();                                                                \
        ssize_t moved = RKS_NEXT(name) arguments;                                                  \
        if (moved < 0) return moved;                                                               \
        uint64_t end = rks_now();                                                                  \
        uint64_t turn = !is_storage(source)             ? start                                    \
                        : !is_storage(target) || !moved ? end                                      \
                                                        : start + (end - start) / 2;               \
        count_side(source, RKS_WAY_READ, from_at, moved, (rks_call){start, turn});                 \
        if (moved) count_side(target, RKS_WAY_WRITE, to_offset, moved, (rks_call){turn, end});     \
        return moved;                                                                              \
    }

COPIES(copy_file_range, copy_by_kernel,
       (int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags), to_at)
COPIES(splice, NULL, (int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags),
       (from, from_at, to, to_at, size, flags), to_at)
COPIES(sendfile, NULL, (int to, int from, off_t *from_at, size_t size), (to, from, from_at, size),
       NULL)
COPIES(sendfile64, NULL, (int to, int from, off_t *from_at, size_t size), (to, from, from_at, size),
       NULL)
