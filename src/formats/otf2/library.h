/* Glue to libotf2. */
#ifndef RKS_FORMATS_OTF2_LIBRARY_H
#define RKS_FORMATS_OTF2_LIBRARY_H

#include "trace/types.h"
#include <otf2/otf2.h>

/* Call it before libotf2: it stops the library's printing and forgets this thread's last fault. */
void rks_libotf2_begin(void);
/* The first fault that libotf2 met on this thread since then, even if it returned success. */
OTF2_ErrorCode rks_libotf2_fault(void);
/* Whether that fault is the machine's (memory, open files, a failing disk) and not the input's. */
rks_status rks_libotf2_check_machine(const char *path, rks_error *err);

/* Gives up an object that libotf2 can no longer release safely. */
void rks_libotf2_abandon(const void *object);

/* Brings the low bytes of a value of this type to the 64-bit form of trace/types.h. */
static inline uint64_t rks_value_widen(unsigned type, uint64_t bits)
{
    if (type > RKS_TYPE_LOCATION_GROUP) return bits;
    unsigned spare = 64 - 8U * rks_types[type].size;
    if (rks_types[type].form == RKS_FORM_SIGNED)
        return (uint64_t)((int64_t)(bits << spare) >> spare);
    return bits << spare >> spare;
}

/* RKS_C_TYPE(UINT32) and so on: the type of a field in libotf2's interface. */
/* clang-format off */
#define RKS_X(name, number, c_type, ...) typedef c_type rks_plain_##name;
RKS_TYPES(RKS_X)
#undef RKS_X
#define RKS_C_TYPE(type) \
    __typeof__(__builtin_choose_expr(RKS_TYPE_##type == RKS_TYPE_VALUE, (OTF2_AttributeValue){0}, \
                                     (rks_plain_##type)0))

/* For callbacks made from the tables: a field as a parameter, and as a 64-bit value. */
#define RKS_PARAMETER(type, name) , RKS_C_TYPE(type) name
#define RKS_PARAMETER_BITS(type, name) \
    _Generic(name, OTF2_AttributeValue: rks_bits_of_value, default: rks_bits_of_integer)(name),
/* For calls made from the tables: a member of the struct `*fields` as an argument. */
#define RKS_ARGUMENT(type, name) \
    , __builtin_choose_expr(RKS_TYPE_##type == RKS_TYPE_VALUE, \
                            (OTF2_AttributeValue){.uint64 = fields->name}, \
                            (rks_plain_##type)fields->name)
/* clang-format on */

static inline uint64_t rks_bits_of_value(OTF2_AttributeValue value)
{
    return value.uint64;
}

static inline uint64_t rks_bits_of_integer(uint64_t value)
{
    return value;
}

#endif
