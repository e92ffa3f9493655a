#ifndef RKS_FORMATS_CHROME_DEFINE_H
#define RKS_FORMATS_CHROME_DEFINE_H

#include "formats/chrome/records.h"

typedef struct rks_chrome_attribute {
    const char *name;
    rks_type type;
} rks_chrome_attribute;

extern const rks_chrome_attribute rks_chrome_attributes[RKS_DETAILS];

#endif
