#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool rks_array_grow(void *items_address, size_t *capacity, size_t count, size_t extra,
                    size_t item_size)
{
    size_t most = PTRDIFF_MAX / item_size;
    if (extra > most - count) return false;
    size_t doubled = RKS_MIN(most, RKS_MAX(*capacity * 2, 8));
    size_t wanted = RKS_MAX(count + extra, doubled);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, wanted * item_size);
    if (!items) return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = wanted;
    return true;
}
