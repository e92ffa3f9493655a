#include <rankscope/core.h>

const char *rks_version(void)
{
    return RKS_VERSION;
}
