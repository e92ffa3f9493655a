/* A placeholder, so that the program links until the real one lands. */
#include "jobs/kinds.h"
static bool never(const rks_probe *probe)
{
    (void)probe;
    return false;
}
__attribute__((weak)) const rks_kind rks_pv3d_kind = {"pv3d", "", never};
