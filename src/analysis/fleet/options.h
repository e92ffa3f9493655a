/* The options of `fleet add` and `fleet report`. */
#ifndef RKS_ANALYSIS_FLEET_OPTIONS_H
#define RKS_ANALYSIS_FLEET_OPTIONS_H

#include <rankscope/jobs.h>

extern const rks_option rks_fleet_options[];

#endif
