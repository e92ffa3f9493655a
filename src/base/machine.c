#include "base/machine.h"

#include "base/array.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool read_small(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[RKS_MAX(length, 0)] = '\0';
    return length > 0;
}

/* The file's number at `position`. "max", -1 and a missing file all mean no limit. */
static double read_limit(const char *folder, const char *name, int position)
{
    char text[64];
    if (!read_small(folder, name, text, sizeof text)) return INFINITY;
    char *rest = text;
    double value = 0;
    for (int i = 0; i <= position; i++)
        value = strtod(rest, &rest);
    return value > 0 ? value : INFINITY;
}

/* fmin() passes over the NaN that a missing quota and period give. */
static double core_limit(const char *group)
{
    return fmin(read_limit(group, "cpu.max", 0) / read_limit(group, "cpu.max", 1),
                read_limit(group, "cpu.cfs_quota_us", 0) /
                    read_limit(group, "cpu.cfs_period_us", 0));
}

static double memory_limit(const char *group)
{
    return fmin(fmin(read_limit(group, "memory.max", 0), read_limit(group, "memory.high", 0)),
                read_limit(group, "memory.limit_in_bytes", 0));
}

static bool lists(const char *controllers, const char *wanted)
{
    for (size_t length; *controllers; controllers += length + (controllers[length] == ',')) {
        length = strcspn(controllers, ",");
        if (length == strlen(wanted) && strncmp(controllers, wanted, length) == 0) return true;
    }
    return false;
}

/* The tightest limit on this process's control groups and their parents, in versions 1 and 2. */
static double tightest(const char *root, const char *controller, double (*limit_of)(const char *))
{
    char groups[4096];
    double limit = INFINITY;
    if (!read_small(root, "proc/self/cgroup", groups, sizeof groups)) return limit;
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !lists(controllers, controller))) continue;
        char group[PATH_MAX];
        /* Controllers that share a mount each have a link to it. Its own name may list them in
         * another order than this line does. */
        snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s", root, controller);
        const char *mount = *controllers && access(group, F_OK) == 0 ? controller : controllers;
        snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s%s", root, mount, line);
        const char *top = group + RKS_MIN(strlen(root) + strlen("/sys/fs/cgroup/"), PATH_MAX - 1);
        for (char *cut = group + strlen(group); cut && cut >= top; cut = strrchr(group, '/')) {
            *cut = '\0';
            limit = fmin(limit, limit_of(group));
        }
    }
    return limit;
}

unsigned rks_machine_cores(const char *root)
{
    cpu_set_t allowed[8];
    double cores = sched_getaffinity(0, sizeof allowed, allowed) == 0
                       ? CPU_COUNT_S(sizeof allowed, allowed)
                       : 1;
    return (unsigned)ceil(fmin(cores, tightest(root, "cpu", core_limit)));
}

uint64_t rks_machine_memory(const char *root)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit addresses; /* `ulimit -v`, which login nodes often set */
    if (getrlimit(RLIMIT_AS, &addresses) == 0)
        installed = fmin(installed, (double)addresses.rlim_cur);
    return (uint64_t)fmin(installed, tightest(root, "memory", memory_limit));
}

const char *rks_machine_spill_folder(void)
{
    const char *folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", ".", getenv("HOME")};
    for (size_t i = 0; i < RKS_COUNT(folders); i++) {
        struct statfs disk;
        if (folders[i] && access(folders[i], W_OK | X_OK) == 0 && statfs(folders[i], &disk) == 0 &&
            disk.f_type != TMPFS_MAGIC && disk.f_type != RAMFS_MAGIC)
            return folders[i];
    }
    return "/tmp";
}
