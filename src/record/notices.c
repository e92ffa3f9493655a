#include "record/notices.h"

#include "formats/darshan/supplement_codes.h"
#include <unistd.h>

enum { MOST_NOTICES = 1 << 16 };

int rks_notices_listen(const char *folder)
{
    struct sockaddr_un address;
    socklen_t size = rks_notice_address(&address, folder);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) == 0) return fd;
    close(fd);
    return -1;
}

uint32_t rks_notices_collect(int fd, int64_t start_ns)
{
    uint32_t gaps = 0;
    rks_notice notice;
    ssize_t size;
    for (int i = 0;
         fd >= 0 && i < MOST_NOTICES && (size = recv(fd, &notice, sizeof notice, 0)) >= 0; i++)
        if (size == sizeof notice && notice.start_ns == start_ns)
            gaps |= (uint32_t)notice.gap & (RKS_GAP_SPACE | RKS_GAP_UNREACHED);
    return gaps;
}
