/* Splits one line of the stream into its label and numbers. */
#ifndef RKS_FORMATS_PMON_FIELDS_H
#define RKS_FORMATS_PMON_FIELDS_H

#include "formats/pmon/source.h"
#include <rankscope/pmon.h>

typedef struct rks_pmon_fields {
    rks_pmon_record_type type;
    size_t label_length; /* of "/STEP/NAME", with which the line starts */
    double values[RKS_PMON_IO_FIELDS];
} rks_pmon_fields;

/* False if the line is no record. */
bool rks_pmon_split(const rks_pmon_line *line, rks_pmon_fields *fields);

#endif
