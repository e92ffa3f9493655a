#include "formats/otf2/library.h"
#include <pthread.h>

#if defined __SANITIZE_ADDRESS__
#define CHECKS_LEAKS
#elif defined __has_feature
#if __has_feature(address_sanitizer)
#define CHECKS_LEAKS
#endif
#endif
#ifdef CHECKS_LEAKS
#include <sanitizer/lsan_interface.h>
#endif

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

#ifdef CHECKS_LEAKS
/* libotf2 loses an archive whose anchor it rejects, and a writer whose file it cannot close. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:otf2_archive_open\nleak:otf2_file_posix_open\nleak:otf2_*_writer_new\n";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

void rks_libotf2_abandon(const void *object)
{
    (void)object;
#ifdef CHECKS_LEAKS
    __lsan_ignore_object(object);
#endif
}
