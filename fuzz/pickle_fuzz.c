#include "formats/pmon/pickle.h"
#include "support.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    rks_arena arena = {0};
    const rks_pickle *value = NULL;
    if (rks_pickle_read(bytes, size, &arena, &value, NULL) == RKS_OK)
        rks_pickle_number(rks_pickle_at(rks_pickle_get(value, "a"), 0));
    rks_arena_release(&arena);
    return 0;
}
