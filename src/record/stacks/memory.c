/* Reads that cannot fault, through a few cached blocks. */
#include "record/stacks/internal.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

void rks_forget_memory(rks_walk *walk)
{
    memset(walk->block_addresses, 0, sizeof walk->block_addresses);
}

/* An aligned block lies within one page, so it is there whole or not at all. */
static const uint8_t *block_at(rks_walk *walk, uint64_t address)
{
    size_t place = address / RKS_BLOCK_BYTES % RKS_BLOCKS;
    if (!address) return NULL;
    if (walk->block_addresses[place] == address) return walk->blocks[place];
    struct iovec to = {walk->blocks[place], RKS_BLOCK_BYTES};
    struct iovec from = {(void *)address, RKS_BLOCK_BYTES};
    long got = syscall(SYS_process_vm_readv, walk->tid, &to, 1, &from, 1, 0);
    walk->block_addresses[place] = got == RKS_BLOCK_BYTES ? address : 0;
    if (got < 0 && (errno == EPERM || errno == ENOSYS)) walk->space->reads_refused = true;
    return got == RKS_BLOCK_BYTES ? walk->blocks[place] : NULL;
}

/* The kernel checks the address of a pipe's data as well, at three more system calls. */
static const uint8_t *block_through_pipe(rks_walk *walk, uint64_t address)
{
    size_t place = address / RKS_BLOCK_BYTES % RKS_BLOCKS;
    int ends[2];
    if (!address) return NULL;
    if (walk->block_addresses[place] == address) return walk->blocks[place];
    if (syscall(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK) != 0) return NULL;
    bool whole =
        syscall(SYS_write, ends[1], address, RKS_BLOCK_BYTES) == RKS_BLOCK_BYTES &&
        syscall(SYS_read, ends[0], walk->blocks[place], RKS_BLOCK_BYTES) == RKS_BLOCK_BYTES;
    syscall(SYS_close, ends[0]);
    syscall(SYS_close, ends[1]);
    walk->block_addresses[place] = whole ? address : 0;
    return whole ? walk->blocks[place] : NULL;
}

bool rks_read_memory(rks_walk *walk, uint64_t address, void *out, size_t size)
{
    const rks_space *space = walk->space;
    for (uint8_t *to = out; size > 0;) {
        size_t skip = address % RKS_BLOCK_BYTES;
        size_t part = size < RKS_BLOCK_BYTES - skip ? size : RKS_BLOCK_BYTES - skip;
        const uint8_t *block = space->reads_refused ? NULL : block_at(walk, address - skip);
        if (space->reads_refused && !space->pid) block = block_through_pipe(walk, address - skip);
        if (!block) return false;
        memcpy(to, block + skip, part);
        to += part;
        address += part;
        size -= part;
    }
    return true;
}
