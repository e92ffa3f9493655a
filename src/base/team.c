#include "base/team.h"

#include "base/context_state.h"
#include <stdlib.h>
#include <string.h>

void rks_context_join(rks_context *ctx, const rks_transport *transport)
{
    ctx->transport = transport && transport->size > 1 ? transport : NULL;
}

unsigned rks_team_rank(const rks_context *ctx)
{
    return ctx->transport ? ctx->transport->rank : 0;
}

unsigned rks_team_size(const rks_context *ctx)
{
    return ctx->transport ? ctx->transport->size : 1;
}

/* Every step starts here, so a process that failed meets the others wherever they have got to.
 * Returns the lowest process that failed, or the team's size. */
static unsigned roll_call(rks_context *ctx, bool failed)
{
    const rks_transport *team = ctx->transport;
    uint64_t news[] = {failed ? team->size - team->rank : 0, ctx->damaged};
    team->max(team->user, news, RKS_COUNT(news));
    if (news[1]) ctx->damaged = true;
    return team->size - (unsigned)news[0];
}

static rks_status fail_with_peer(rks_error *err)
{
    return rks_fail(err, RKS_ERR_PEER, "another process of the job failed");
}

rks_status rks_team_barrier(rks_context *ctx, rks_error *err)
{
    if (!ctx->transport) return RKS_OK;
    if (!ctx->peer_failed) ctx->peer_failed = roll_call(ctx, false) < ctx->transport->size;
    return ctx->peer_failed ? fail_with_peer(err) : RKS_OK;
}

rks_status rks_team_finish(rks_context *ctx, rks_status status, rks_error *err)
{
    if (!ctx->transport) return status;
    if (status == RKS_OK)
        status = rks_team_barrier(ctx, err);
    else if (ctx->peer_failed || roll_call(ctx, true) != ctx->transport->rank)
        status = fail_with_peer(err);
    ctx->peer_failed = false;
    return status;
}

rks_status rks_team_sum(rks_context *ctx, uint64_t *values, size_t count, rks_error *err)
{
    RKS_TRY(rks_team_barrier(ctx, err));
    if (ctx->transport) ctx->transport->sum(ctx->transport->user, values, count);
    return RKS_OK;
}

rks_status rks_team_max(rks_context *ctx, uint64_t *values, size_t count, rks_error *err)
{
    RKS_TRY(rks_team_barrier(ctx, err));
    if (ctx->transport) ctx->transport->max(ctx->transport->user, values, count);
    return RKS_OK;
}

static rks_status swap(rks_context *ctx, const void *const *send, const uint64_t *send_bytes,
                       void *const *receive, const uint64_t *receive_bytes, rks_error *err)
{
    RKS_TRY(rks_team_barrier(ctx, err));
    if (ctx->transport)
        ctx->transport->exchange(ctx->transport->user, send, send_bytes, receive, receive_bytes);
    else if (send_bytes[0] > 0)
        memcpy(receive[0], send[0], send_bytes[0]);
    return RKS_OK;
}

/* Tells each process how much comes from each other one. */
static rks_status swap_sizes(rks_context *ctx, const uint64_t *sizes, uint64_t *incoming,
                             rks_error *err)
{
    unsigned size = rks_team_size(ctx);
    const void **send = calloc(size, sizeof *send);
    void **receive = calloc(size, sizeof *receive);
    uint64_t *widths = calloc(size, sizeof *widths);
    rks_status status = send && receive && widths ? RKS_OK : rks_fail_memory(err);
    for (unsigned p = 0; status == RKS_OK && p < size; p++) {
        send[p] = &sizes[p];
        receive[p] = &incoming[p];
        widths[p] = sizeof *sizes;
    }
    if (status == RKS_OK) status = swap(ctx, send, widths, receive, widths, err);
    free(send);
    free(receive);
    free(widths);
    return status;
}

rks_status rks_team_exchange(rks_context *ctx, const void *const *parts, const uint64_t *sizes,
                             rks_parcels *received, rks_error *err)
{
    unsigned size = rks_team_size(ctx);
    uint64_t *incoming = calloc(size, sizeof *incoming);
    void **places = calloc(size, sizeof *places);
    *received = (rks_parcels){.starts = calloc(size + 1, sizeof *received->starts)};
    rks_status status = incoming && places && received->starts
                            ? swap_sizes(ctx, sizes, incoming, err)
                            : rks_fail_memory(err);
    if (status != RKS_OK) goto done;
    for (unsigned p = 0; p < size; p++)
        received->starts[p + 1] = received->starts[p] + incoming[p];
    received->bytes = malloc(received->starts[size] + 1);
    if (!received->bytes) {
        status = rks_fail_memory(err);
        goto done;
    }
    for (unsigned p = 0; p < size; p++)
        places[p] = received->bytes + received->starts[p];
    status = swap(ctx, parts, sizes, places, incoming, err);
done:
    if (status != RKS_OK) rks_parcels_release(received);
    free(incoming);
    free(places);
    return status;
}

static rks_status send_to_first(rks_context *ctx, unsigned receivers, const void *bytes,
                                size_t size, rks_parcels *received, rks_error *err)
{
    *received = (rks_parcels){0};
    const void **parts = calloc(rks_team_size(ctx), sizeof *parts);
    uint64_t *sizes = calloc(rks_team_size(ctx), sizeof *sizes);
    rks_status status = parts && sizes ? RKS_OK : rks_fail_memory(err);
    for (unsigned p = 0; status == RKS_OK && p < receivers; p++) {
        parts[p] = bytes;
        sizes[p] = size;
    }
    if (status == RKS_OK) status = rks_team_exchange(ctx, parts, sizes, received, err);
    free(parts);
    free(sizes);
    return status;
}

rks_status rks_team_gather_all(rks_context *ctx, const void *bytes, size_t size,
                               rks_parcels *received, rks_error *err)
{
    return send_to_first(ctx, rks_team_size(ctx), bytes, size, received, err);
}

rks_status rks_team_gather(rks_context *ctx, const void *bytes, size_t size, rks_parcels *received,
                           rks_error *err)
{
    return send_to_first(ctx, 1, bytes, size, received, err);
}

void rks_parcels_release(rks_parcels *parcels)
{
    free(parcels->bytes);
    free(parcels->starts);
    *parcels = (rks_parcels){0};
}
