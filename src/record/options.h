#ifndef RKS_RECORD_OPTIONS_H
#define RKS_RECORD_OPTIONS_H

#include <rankscope/jobs.h>

extern const rks_option rks_record_options[];

#endif
