/* The paths that are not recorded unless they are included. */
#ifndef RKS_RECORD_SYSTEM_PATHS_H
#define RKS_RECORD_SYSTEM_PATHS_H

#include <stdbool.h>
#include <string.h>

static inline bool rks_is_system_path(const char *path)
{
    static const char folders[][8] = {"/etc/",   "/dev/", "/usr/",  "/bin/", "/boot/", "/lib/",
                                      "/lib64/", "/opt/", "/sbin/", "/sys/", "/proc/", "/var/"};
    static const char burst_buffer[] = "/var/opt/cray/dws/mounts/";
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        if (path[1] == folders[i][1] && strncmp(path, folders[i], strlen(folders[i])) == 0)
            return strncmp(path, burst_buffer, sizeof burst_buffer - 1) != 0;
    return false;
}

#endif
