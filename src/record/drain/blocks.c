/* A section is its plain size, its stored size, and a DEFLATE stream, or the plain bytes if the two
 * sizes are equal. */
#include "record/drain/blocks.h"

#include "base/varint.h"
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { FASTEST = 1, WORTH_COMPRESSING = 64, MOST_EXPANSION = 1032 };

void rks_codec_release(rks_codec *codec)
{
    libdeflate_free_compressor(codec->compressor);
    libdeflate_free_decompressor(codec->decompressor);
    free(codec->shapes);
    for (size_t i = 0; i < RKS_COUNT(codec->columns); i++)
        free(codec->columns[i].items);
    *codec = (rks_codec){0};
}

bool rks_block_begin(rks_bytes *out, rks_block_head head)
{
    if (!rks_array_reserve(out, sizeof head)) return false;
    memcpy(out->items + out->count, &head, sizeof head);
    out->count += sizeof head;
    return true;
}

static uint32_t checksum_of(const rks_block_head *head)
{
    return XXH32(head, offsetof(rks_block_head, head_checksum), 0);
}

void rks_block_end(rks_bytes *out, size_t begin)
{
    rks_block_head head;
    memcpy(&head, out->items + begin, sizeof head);
    head.size = (uint32_t)(out->count - begin - sizeof head);
    head.body_checksum = XXH32(out->items + begin + sizeof head, head.size, 0);
    head.head_checksum = checksum_of(&head);
    memcpy(out->items + begin, &head, sizeof head);
}

bool rks_block_head_is_sound(const rks_block_head *head)
{
    return head->head_checksum == checksum_of(head);
}

bool rks_block_body_is_sound(const rks_block_head *head, const uint8_t *body)
{
    return head->body_checksum == XXH32(body, head->size, 0);
}

bool rks_section_pack(rks_codec *codec, const rks_bytes *plain, rks_bytes *out)
{
    const size_t sizes = 2 * RKS_VARINT_MAX;
    if (!codec->compressor) codec->compressor = libdeflate_alloc_compressor(FASTEST);
    if (!codec->compressor || !rks_array_reserve(out, sizes + plain->count)) return false;
    uint8_t *at = out->items + out->count;
    size_t stored = 0;
    if (plain->count >= WORTH_COMPRESSING)
        stored = libdeflate_deflate_compress(codec->compressor, plain->items, plain->count,
                                             at + sizes, plain->count - 1);
    const uint8_t *bytes = stored ? at + sizes : plain->items;
    if (!stored) stored = plain->count;
    at = rks_varint_put(rks_varint_put(at, plain->count), stored);
    if (stored) memmove(at, bytes, stored);
    out->count = (size_t)(at - out->items) + stored;
    return true;
}

rks_status rks_section_unpack(rks_codec *codec, const uint8_t **at, const uint8_t *end,
                              rks_bytes *plain)
{
    uint64_t size = rks_varint_take(at);
    uint64_t stored = rks_varint_take(at);
    if (*at > end || stored > (uint64_t)(end - *at) || size > RKS_LARGEST_BLOCK ||
        size > stored * MOST_EXPANSION)
        return RKS_ERR_FORMAT;
    plain->count = 0;
    if (!codec->decompressor) codec->decompressor = libdeflate_alloc_decompressor();
    if (!codec->decompressor || !rks_array_reserve(plain, size + RKS_UNPACKING_SLACK))
        return RKS_ERR_MEMORY;
    if (size == stored)
        memcpy(plain->items, *at, size);
    else if (libdeflate_deflate_decompress(codec->decompressor, *at, stored, plain->items, size,
                                           NULL) != LIBDEFLATE_SUCCESS)
        return RKS_ERR_FORMAT;
    memset(plain->items + size, 0, RKS_UNPACKING_SLACK);
    plain->count = size;
    *at += stored;
    return RKS_OK;
}
