#include "otf2/library.h"
#include <pthread.h>

/* libotf2 has one error handler for the whole process, so this cannot live in a context. */
static _Thread_local OTF2_ErrorCode first_fault;

static OTF2_ErrorCode note_fault(void *user, const char *file, uint64_t line, const char *function,
                                 OTF2_ErrorCode code, const char *format, va_list values)
{
    (void)user, (void)file, (void)line, (void)function, (void)format, (void)values;
    if (first_fault == OTF2_SUCCESS && code > OTF2_SUCCESS) first_fault = code;
    return code;
}

static void install_handler(void)
{
    OTF2_Error_RegisterCallback(note_fault, NULL);
}

void rks_libotf2_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    first_fault = OTF2_SUCCESS;
}

OTF2_ErrorCode rks_libotf2_fault(void)
{
    return first_fault;
}

rks_status rks_libotf2_check_machine(const char *path, rks_error *err)
{
    switch (first_fault) {
    case OTF2_ERROR_ENOMEM:
    case OTF2_ERROR_MEM_FAULT:
    case OTF2_ERROR_MEM_ALLOC_FAILED: return rks_fail_memory(err);
    case OTF2_ERROR_EMFILE:
    case OTF2_ERROR_ENFILE:
    case OTF2_ERROR_EIO:
        return rks_fail(err, RKS_ERR_IO, "%s: %s", path, OTF2_Error_GetDescription(first_fault));
    default: return RKS_OK;
    }
}
