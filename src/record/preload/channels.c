/* Wrappers of the calls that make descriptors which are not files. The number that one gets may
 * have been that of a file which was closed behind our back, and must not inherit its record. */
#include "record/preload/descriptors.h"
#include "record/preload/system_calls.h"
#include "record/preload/wrap.h"
#include <stdio.h>
#include <sys/socket.h>

static int fresh(int fd)
{
    if (rks_recording()) rks_descriptor_forget(fd);
    return fd;
}

#define MAKES_ONE(name, parameters, arguments)                                                     \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        return fresh(RKS_NEXT(name) arguments);                                                    \
    }

MAKES_ONE(socket, (int family, int type, int protocol), (family, type, protocol))
MAKES_ONE(accept, (int fd, void *address, void *size), (fd, address, size))
MAKES_ONE(accept4, (int fd, void *address, void *size, int flags), (fd, address, size, flags))
MAKES_ONE(eventfd, (unsigned count, int flags), (count, flags))
MAKES_ONE(signalfd, (int fd, const void *signals, int flags), (fd, signals, flags))
MAKES_ONE(timerfd_create, (int clock, int flags), (clock, flags))
MAKES_ONE(inotify_init, (void), ())
MAKES_ONE(inotify_init1, (int flags), (flags))
MAKES_ONE(posix_openpt, (int flags), (flags))

static int memory_file_by_kernel(const char *name, unsigned flags)
{
    return (int)rks_syscall(RKS_SYS_MEMFD_CREATE, name, flags);
}

RKS_WRAP_OR(int, memfd_create, (const char *name, unsigned flags), memory_file_by_kernel)
{
    return fresh(RKS_NEXT(memfd_create)(name, flags));
}

#define MAKES_TWO(name, parameters, arguments)                                                     \
    RKS_WRAP(int, name, parameters)                                                                \
    {                                                                                              \
        int result = RKS_NEXT(name) arguments;                                                     \
        for (int i = 0; result == 0 && i < 2; i++)                                                 \
            fresh(ends[i]);                                                                        \
        return result;                                                                             \
    }

MAKES_TWO(pipe, (int *ends), (ends))
MAKES_TWO(pipe2, (int *ends, int flags), (ends, flags))
MAKES_TWO(socketpair, (int family, int type, int protocol, int *ends),
          (family, type, protocol, ends))

RKS_WRAP(FILE *, popen, (const char *command, const char *mode))
{
    FILE *stream = RKS_NEXT(popen)(command, mode);
    if (stream) fresh(stream->_fileno);
    return stream;
}

RKS_WRAP(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags))
{
    ssize_t size = RKS_NEXT(recvmsg)(fd, message, flags);
    struct cmsghdr *part = size >= 0 && message->msg_control ? CMSG_FIRSTHDR(message) : NULL;
    for (; part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof fd) <= part->cmsg_len; at += sizeof fd) {
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            fresh(fd);
        }
    }
    return size;
}
