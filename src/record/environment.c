/* What MPI launchers and batch systems tell a process about its job. */
#include "record/session.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *find_variable(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (**entry == *name && strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

bool rks_environment_has(const char *name)
{
    return find_variable(name) != NULL;
}

const char *rks_environment_text(const char *name)
{
    const char *text = find_variable(name);
    return text && *text ? text : NULL;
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

/* Other software uses the name RANK too. */
static bool under_torchrun(void)
{
    return rks_environment_text("WORLD_SIZE") &&
           (rks_environment_text("LOCAL_RANK") || rks_environment_text("TORCHELASTIC_RUN_ID") ||
            rks_environment_text("MASTER_ADDR"));
}

/* Slurm's own PMIx server leaves the size to Slurm's variables. */
static bool under_other_pmix(void)
{
    const char *name = rks_environment_text("PMIX_NAMESPACE");
    return name ? strncmp(name, "slurm.", strlen("slurm.")) != 0 : !in_slurm_step();
}

typedef struct launcher {
    const char *rank;
    const char *sizes[2];
    bool (*applies)(void);
    /* What tells two launches apart within one batch job. */
    const char *launch[3];
} launcher;

/* A launcher comes before those that it may be started by, whose variables its ranks inherit. */
static const launcher launchers[] = {
    {"RANK", {"WORLD_SIZE"}, under_torchrun, {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"}},
    {"OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     NULL,
     {"OMPI_MCA_orte_precondition_transports"}},
    {"MV2_COMM_WORLD_RANK", {"MV2_COMM_WORLD_SIZE", "MPIRUN_NPROCS"}, NULL, {"MPIRUN_ID"}},
    {"PALS_RANKID", {"PMI_SIZE"}, NULL, {"PALS_APID", "SLURM_STEP_ID"}},
    {"PMI_RANK", {"PMI_SIZE"}, NULL, {"PMI_JOBID", "SLURM_STEP_ID"}},
    {"MPIRUN_RANK", {"MPIRUN_NPROCS"}, NULL, {"MPIRUN_ID"}},
    {"FLUX_TASK_RANK", {"FLUX_JOB_SIZE"}},
    {"JSM_NAMESPACE_RANK", {"JSM_NAMESPACE_SIZE"}},
    {"PMIX_RANK", {NULL}, under_other_pmix},
    {"SLURM_PROCID", {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}, in_slurm_step, {"SLURM_STEP_ID"}},
    {"ALPS_APP_PE", {NULL}, NULL, {"ALPS_APP_ID"}},
};

/* NULL outside a parallel launch. */
static const launcher *find_launcher(int32_t *rank, int32_t *ranks)
{
    for (const launcher *at = launchers; at < launchers + sizeof launchers / sizeof *at; at++) {
        *rank = (int32_t)rks_environment_number(at->rank, RKS_MOST_RANKS - 1, -1);
        if (*rank < 0 || (at->applies && !at->applies())) continue;
        *ranks = 0;
        for (int i = 0; i < 2 && at->sizes[i] && !*ranks; i++)
            *ranks = (int32_t)rks_environment_number(at->sizes[i], RKS_MOST_RANKS, 0);
        if (*ranks <= *rank) *ranks = 0;
        return at;
    }
    *rank = -1;
    *ranks = 0;
    return NULL;
}

void rks_environment_rank(int32_t *rank, int32_t *ranks)
{
    find_launcher(rank, ranks);
}

/* Flux writes an id in base 58 after an "f", which has a hook where the locale allows one. */
static int64_t flux_job_id(const char *text)
{
    static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    static const char hooked[] = "\xC6\x92";
    size_t prefix = strncmp(text, hooked, strlen(hooked)) == 0 ? strlen(hooked) : *text == 'f';
    if (!prefix) return strtoll(text, NULL, 10);
    uint64_t id = 0;
    for (text += prefix; *text && strchr(digits, *text); text++)
        id = id * (sizeof digits - 1) + (uint64_t)(strchr(digits, *text) - digits);
    return (int64_t)(id & INT64_MAX);
}

int64_t rks_environment_job_id(const char *variable)
{
    const char *const names[] = {variable,    "SLURM_JOB_ID", "SLURM_JOBID", "PBS_JOBID",
                                 "LSB_JOBID", "FLUX_JOB_ID",  "COBALT_JOBID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = *names[i] ? rks_environment_text(names[i]) : NULL;
        /* PBS appends its server's name. */
        int64_t id = !text                                  ? 0
                     : strcmp(names[i], "FLUX_JOB_ID") == 0 ? flux_job_id(text)
                                                            : strtoll(text, NULL, 10);
        if (id > 0) return id;
    }
    return 0;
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
    static const char *const names[] = {"PMIX_NAMESPACE", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                        "FLUX_JOB_ID"};
    int32_t rank;
    int32_t ranks;
    const launcher *found = find_launcher(&rank, &ranks);
    uint64_t key = 0xCBF29CE484222325U;
    /* The nodes of one torchrun job may each have been started as a job of their own. */
    for (size_t i = 0; found != launchers && i < sizeof names / sizeof *names; i++)
        key = add_to_key(key, rks_environment_text(names[i]));
    /* Under Hydra only the ranks away from the first node may be inside a Slurm step. */
    uint64_t with_hydra = rks_environment_text("PMI_RANK") ? add_hydra_address(key) : key;
    if (with_hydra != key) return with_hydra;
    for (int i = 0; found && i < 3 && found->launch[i]; i++)
        key = add_to_key(key, rks_environment_text(found->launch[i]));
    return key;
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
        "mpirun_rsh",
        "mpispawn",
        "aprun",
        "jsrun",
        "palsd",
        "flux-shell",
    };
    const char *slash = strrchr(program, '/');
    if (slash) program = slash + 1;
    size_t length = strcspn(program, "."); /* as in mpiexec.hydra */
    if (strcmp(program + length, ".sh") == 0 || strcmp(program + length, ".py") == 0) return false;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && memcmp(program, names[i], length) == 0) return true;
    return false;
}
