/* What MPI launchers and batch systems tell a process about its job. */
#include "record/session.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *rks_environment_text(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    return NULL;
}

int64_t rks_environment_number(const char *name, int64_t most, int64_t otherwise)
{
    const char *text = rks_environment_text(name);
    if (!text) return otherwise;
    char *end;
    long long value = strtoll(text, &end, 10);
    return *end || value < 0 || value > most ? otherwise : value;
}

/* A batch script and an interactive shell also have SLURM_PROCID, but are not ranks. */
static bool in_slurm_step(void)
{
    return rks_environment_number("SLURM_STEP_ID", INT32_MAX, -1) >= 0 &&
           !rks_environment_text("SLURM_PTY_PORT");
}

static bool read_rank(const char *rank_name, const char *size_name, int32_t *rank, int32_t *ranks)
{
    *ranks = (int32_t)rks_environment_number(size_name, RKS_MOST_RANKS, 0);
    *rank = (int32_t)rks_environment_number(rank_name, *ranks - 1, -1);
    if (*rank < 0) *ranks = 0;
    return *rank >= 0;
}

void rks_environment_rank(int32_t *rank, int32_t *ranks)
{
    if (read_rank("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", rank, ranks)) return;
    if (read_rank("PMI_RANK", "PMI_SIZE", rank, ranks) || !in_slurm_step()) return;
    if (read_rank("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", rank, ranks)) return;
    read_rank("SLURM_PROCID", "SLURM_NTASKS", rank, ranks);
}

static uint64_t add_to_key(uint64_t key, const char *text)
{
    for (; text && *text; text++)
        key = (key ^ (unsigned char)*text) * 0x100000001B3U;
    return (key + 1) * 0x100000001B3U;
}

static size_t read_process_file(long pid, const char *name, char *text, size_t capacity)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0) close(fd);
    size_t size = got < 0 ? 0 : (size_t)got;
    text[size] = '\0';
    return size;
}

/* Hydra puts no job id in the environment, but all its proxies are given one address of mpiexec. */
static uint64_t add_hydra_address(uint64_t key)
{
    static const char flag[] = "--control-port";
    char text[1024];
    long pid = getppid();
    for (int depth = 0; depth < 8 && pid > 1; depth++) {
        size_t size = read_process_file(pid, "cmdline", text, sizeof text);
        const char *found = memmem(text, size, flag, sizeof flag);
        if (found) return add_to_key(key, found + sizeof flag);
        read_process_file(pid, "status", text, sizeof text);
        const char *parent = strstr(text, "\nPPid:");
        pid = parent ? strtol(parent + strlen("\nPPid:"), NULL, 10) : 0;
    }
    return key;
}

uint64_t rks_environment_launch_key(void)
{
    static const char *const names[] = {
        "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
        "PMI_JOBID",      "SLURM_JOB_ID",
        "PBS_JOBID",      "LSB_JOBID",
        "FLUX_JOB_ID",
    };
    uint64_t key = 0xCBF29CE484222325U;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        key = add_to_key(key, rks_environment_text(names[i]));
    /* Under mpirun only the ranks away from the first node are inside a Slurm step. */
    if (rks_environment_text("OMPI_COMM_WORLD_RANK")) return key;
    uint64_t with_hydra = rks_environment_text("PMI_RANK") ? add_hydra_address(key) : key;
    return with_hydra != key ? with_hydra : add_to_key(key, rks_environment_text("SLURM_STEP_ID"));
}

bool rks_is_rank_starter(const char *program)
{
    static const char *const names[] = {
        "mpirun",
        "mpiexec",
        "orterun",
        "orted",
        "prterun",
        "prted",
        "prte",
        "srun",
        "slurmstepd",
        "hydra_pmi_proxy",
        "hydra_bstrap_proxy",
    };
    const char *slash = strrchr(program, '/');
    if (slash) program = slash + 1;
    size_t length = strcspn(program, "."); /* as in mpiexec.hydra */
    if (strcmp(program + length, ".sh") == 0 || strcmp(program + length, ".py") == 0) return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && memcmp(program, names[i], length) == 0) return true;
    return false;
}
