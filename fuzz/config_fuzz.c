/* Darshan's configuration file, and the matching of its patterns. */
#include "support.h"

#include "record/config.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* The C library's regcomp() takes exponential time and memory on heaps of repetitions. */
    size_t repetitions = 0;
    for (size_t i = 0; i < size; i++)
        repetitions += bytes[i] == '{' ? 4 : bytes[i] == '+' || bytes[i] == '*' || bytes[i] == '?';
    if (repetitions > 7 || size > 512) return -1;

    rks_config config = {0};
    setenv(RKS_ENV_CONFIG, fuzz_file("config", bytes, size), 1);
    rks_config_load(&config, "./app", 3, NULL, NULL);
    rks_config_excludes(&config, RKS_LAYER_POSIX, "/scratch/run_12/out.h5");
    rks_config_release(&config);
    return 0;
}
