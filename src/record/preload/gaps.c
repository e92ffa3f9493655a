/* A process that has no store cannot note its loss there: see record/notices.h. */
#include "record/notices.h"
#include "record/preload/process.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

bool rks_report_gap(uint32_t gap)
{
    if (gap == RKS_GAP_SPACE &&
        rks_syscall(SYS_fchmodat, AT_FDCWD, rks_self.folder, S_IRWXU | RKS_NOTICE_MODE) == 0)
        return true;
    struct sockaddr_un address;
    socklen_t size = rks_notice_address(&address, rks_self.folder);
    rks_notice notice = {rks_self.origin_ns, gap};
    long fd = rks_syscall(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0) return false;
    /* A full queue already holds notices. */
    bool heard = rks_syscall(SYS_sendto, fd, &notice, sizeof notice, 0, &address, size) >= 0 ||
                 errno == EAGAIN;
    rks_syscall(SYS_close, fd);
    return heard;
}
