#include "jobs/input.h"

#include "jobs/options.h"
#include <string.h>

rks_status rks_input_open(rks_context *ctx, const char *const *paths, size_t count,
                          rks_input *input, rks_error *err)
{
    *input = (rks_input){&rks_darshan_kind, paths, count};
    for (size_t i = 0; i < count; i++) {
        const rks_kind *kind;
        RKS_TRY(rks_kind_of(paths[i], &kind, err));
        if (i == 0) input->kind = kind;
        if (strcmp(kind->name, input->kind->name) != 0)
            return rks_fail(err, RKS_ERR_USAGE, "%s is %s, but %s is %s; give inputs of one kind",
                            paths[0], input->kind->noun, paths[i], kind->noun);
    }
    return rks_options_check(ctx, &input->kind, 1, err);
}

rks_status rks_input_each_file(const rks_input *input, rks_file_fn *visit, void *user,
                               rks_error *err)
{
    for (size_t i = 0; i < input->count; i++) {
        const rks_kind *kind;
        RKS_TRY(rks_kind_of(input->paths[i], &kind, err));
        RKS_TRY(rks_kind_each_file(kind, input->paths[i], visit, user, err));
    }
    return RKS_OK;
}
