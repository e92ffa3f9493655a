/* How a process that cannot keep counters still makes the log partial.
 *
 * Out of room, it sets a bit in the mode of the session's folder, which takes no room. If it cannot
 * reach that folder, as when it runs as another user or has a /dev/shm of its own, it sends a
 * datagram to the launcher. That socket is in the abstract namespace, so no path leads to it. */
#ifndef RKS_RECORD_NOTICES_H
#define RKS_RECORD_NOTICES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define RKS_NOTICE_MODE S_ISVTX

typedef struct rks_notice {
    int64_t start_ns; /* of the session, which only its own processes know */
    uint64_t gap;
} rks_notice;

static inline socklen_t rks_notice_address(struct sockaddr_un *address, const char *folder)
{
    const char *slash = strrchr(folder, '/');
    const char *name = slash ? slash + 1 : folder;
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* For the launcher. Without a socket, which is -1, such processes show only as unseen I/O. */
int rks_notices_listen(const char *folder);
/* The RKS_GAP_ flags that have arrived. */
uint32_t rks_notices_collect(int fd, int64_t start_ns);

#endif
