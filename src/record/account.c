/* The kernel counts two things. The bytes of read() and write() are exact, but include pipes and
 * sockets, so the recorder counts those too. The bytes at the storage also show mappings and
 * io_uring, but read-ahead, journals and whole pages inflate them. An excess of those is therefore
 * believed only of a process that shows another sign of unseen I/O. */
#include "record/account.h"

#include "base/array.h"
#include <stdio.h>
#include <stdlib.h>

enum {
    /* The loader and the C library read for themselves: headers of libraries, locales, /proc. */
    OWN_BYTES_PER_PROCESS = 128 << 10,
    NOISE_BYTES = 1 << 20,
    NOISE_SHARE = 100, /* a hundredth */
    /* How far read-ahead and large pages may inflate what we did see. */
    INFLATION = 4,
};

rks_account rks_account_of(int32_t pid)
{
    rks_account account = {0};
    const struct {
        const char *key;
        uint64_t *place;
    } fields[] = {{"rchar:", &account.call_bytes[RKS_WAY_READ]},
                  {"wchar:", &account.call_bytes[RKS_WAY_WRITE]},
                  {"read_bytes:", &account.storage_bytes[RKS_WAY_READ]},
                  {"write_bytes:", &account.storage_bytes[RKS_WAY_WRITE]}};
    char line[128];
    (void)snprintf(line, sizeof line, "/proc/%d/io", pid);
    FILE *file = fopen(line, "re");
    while (file && fgets(line, sizeof line, file)) {
        for (size_t i = 0; i < RKS_COUNT(fields); i++) {
            size_t length = strlen(fields[i].key);
            if (strncmp(line, fields[i].key, length) != 0) continue;
            *fields[i].place = strtoull(line + length, NULL, 10);
            account.known = true;
        }
    }
    if (file) (void)fclose(file);
    return account;
}

static uint64_t excess(uint64_t counted, uint64_t explained)
{
    return counted > explained ? counted - explained : 0;
}

rks_account rks_account_since(rks_account before, rks_account after)
{
    if (!before.known || !after.known) return (rks_account){0};
    for (int way = 0; way < RKS_WAYS; way++) {
        after.call_bytes[way] = excess(after.call_bytes[way], before.call_bytes[way]);
        after.storage_bytes[way] = excess(after.storage_bytes[way], before.storage_bytes[way]);
    }
    return after;
}

rks_unseen rks_unseen_calls(const rks_seen *seen, const uint64_t call_bytes[RKS_WAYS])
{
    rks_unseen unseen = {0};
    for (int way = 0; way < RKS_WAYS; way++) {
        uint64_t own = way == RKS_WAY_READ ? seen->processes * OWN_BYTES_PER_PROCESS : 0;
        uint64_t bytes =
            excess(call_bytes[way], seen->call_bytes[way] + seen->buffered_bytes[way] + own);
        if (bytes <= NOISE_BYTES + seen->call_bytes[way] / NOISE_SHARE) continue;
        unseen.causes = RKS_UNSEEN_CALLS;
        unseen.bytes[way] = bytes;
    }
    return unseen;
}

rks_unseen rks_unseen_storage(const rks_seen *seen, const uint64_t storage_bytes[RKS_WAYS])
{
    rks_unseen unseen = {0};
    if (seen->mapped_bytes) unseen.causes |= RKS_UNSEEN_MAPPED;
    /* Some event loops keep a ring only for sockets. */
    if (seen->has_ring && seen->has_silent_open) unseen.causes |= RKS_UNSEEN_RING;
    for (int way = 0; way < RKS_WAYS; way++) {
        uint64_t bytes = excess(storage_bytes[way], seen->storage_bytes[way]);
        bool stands_out = bytes > NOISE_BYTES && bytes / INFLATION > seen->storage_bytes[way];
        /* A cold start fetches the program itself, so reads alone are no sign. */
        if (stands_out && seen->has_ring) unseen.causes |= RKS_UNSEEN_RING;
        if (stands_out && !unseen.causes && way == RKS_WAY_WRITE &&
            (seen->has_silent_file || !seen->processes))
            unseen.causes = RKS_UNSEEN_CALLS;
        /* Nor must a small mapping take the blame for a cold start. */
        if (unseen.causes == RKS_UNSEEN_MAPPED) bytes = RKS_MIN(bytes, seen->mapped_bytes);
        if (unseen.causes) unseen.bytes[way] = bytes;
    }
    return unseen;
}
