/* The built viewer and the script of the HTML report, embedded by viewer/build.mjs. */
#ifndef RKS_REPORT_ASSETS_H
#define RKS_REPORT_ASSETS_H

#include <string.h>

typedef struct rks_asset {
    const char *name;
    size_t size;
    const char *bytes;
} rks_asset;

/* Ends with {0}. */
extern const rks_asset rks_assets[];

static inline const rks_asset *rks_asset_named(const char *name)
{
    for (const rks_asset *asset = rks_assets; asset->name; asset++)
        if (strcmp(asset->name, name) == 0) return asset;
    return NULL;
}

#endif
