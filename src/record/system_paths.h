/* The kinds of I/O that get no record in the log, and the paths that are left out by default. */
#ifndef RKS_RECORD_SYSTEM_PATHS_H
#define RKS_RECORD_SYSTEM_PATHS_H

#include <stdbool.h>
#include <string.h>

typedef enum rks_outside_kind {
    RKS_OUTSIDE_NO_STORAGE, /* pipes, sockets, terminals and the kernel's own files */
    RKS_OUTSIDE_BY_USER,
    RKS_OUTSIDE_USR,
    RKS_OUTSIDE_ETC,
    RKS_OUTSIDE_BIN,
    RKS_OUTSIDE_LIB,
    RKS_OUTSIDE_BOOT,
    RKS_OUTSIDE_SHARED_MEMORY,
    RKS_OUTSIDE_DISKS,
    RKS_OUTSIDE_VAR,
    RKS_OUTSIDE_KINDS,
    RKS_NOT_OUTSIDE = RKS_OUTSIDE_KINDS
} rks_outside_kind;

/* The folder that stands for a kind in the log. */
static inline const char *rks_outside_folder(rks_outside_kind kind)
{
    static const char folders[RKS_OUTSIDE_KINDS][12] = {
        "", "", "/usr", "/etc", "/bin", "/lib", "/boot", "/dev/shm", "/dev", "/var"};
    return folders[kind];
}

/* For an absolute path. */
static inline rks_outside_kind rks_system_path_kind(const char *path)
{
    static const struct {
        char start[20];
        bool is_folder;
        unsigned char kind;
    } rules[] = {
        {"/usr", true, RKS_OUTSIDE_USR},
        {"/etc", true, RKS_OUTSIDE_ETC},
        {"/bin", true, RKS_OUTSIDE_BIN},
        {"/sbin", true, RKS_OUTSIDE_BIN},
        {"/lib", true, RKS_OUTSIDE_LIB},
        {"/lib64", true, RKS_OUTSIDE_LIB},
        {"/boot", true, RKS_OUTSIDE_BOOT},
        {"/dev/shm", true, RKS_OUTSIDE_SHARED_MEMORY},
        {"/dev/sd", false, RKS_OUTSIDE_DISKS},
        {"/dev/vd", false, RKS_OUTSIDE_DISKS},
        {"/dev/md", false, RKS_OUTSIDE_DISKS},
        {"/dev/nvme", false, RKS_OUTSIDE_DISKS},
        {"/dev/loop", false, RKS_OUTSIDE_DISKS},
        {"/dev/disk", true, RKS_OUTSIDE_DISKS},
        {"/dev/mapper", true, RKS_OUTSIDE_DISKS},
        {"/dev", true, RKS_OUTSIDE_NO_STORAGE},
        {"/proc", true, RKS_OUTSIDE_NO_STORAGE},
        {"/sys", true, RKS_OUTSIDE_NO_STORAGE},
        {"/var/run", true, RKS_OUTSIDE_NO_STORAGE},
        {"/var/lock", true, RKS_OUTSIDE_NO_STORAGE},
        {"/var/lib/hugetlbfs", true, RKS_OUTSIDE_NO_STORAGE},
        /* Any process that looks up a user maps the first; the second holds a step's PMIx store. */
        {"/var/lib/sss", true, RKS_OUTSIDE_VAR},
        {"/var/spool/slurm", false, RKS_OUTSIDE_VAR},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (path[1] != rules[i].start[1] || path[2] != rules[i].start[2]) continue;
        size_t length = strlen(rules[i].start);
        if (strncmp(path, rules[i].start, length) == 0 &&
            (!rules[i].is_folder || path[length] == '/' || !path[length]))
            return rules[i].kind;
    }
    return RKS_NOT_OUTSIDE;
}

#endif
