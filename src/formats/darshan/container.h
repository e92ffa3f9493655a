/* The fixed sizes of a Darshan log's header and job region. */
#ifndef RKS_FORMATS_DARSHAN_CONTAINER_H
#define RKS_FORMATS_DARSHAN_CONTAINER_H

enum {
    RKS_DARSHAN_MAGIC = 6567223,
    RKS_DARSHAN_HEADER_BYTES = 1328, /* of format 3.41 */
    RKS_DARSHAN_SLOTS = 64,
    /* Darshan skips a slot of size 0. This one's offset and version are those of our trailer. */
    RKS_DARSHAN_TRAILER_SLOT = RKS_DARSHAN_SLOTS - 1,
    RKS_DARSHAN_JOB_BYTES = 4096, /* at most, inflated */
    RKS_DARSHAN_METADATA_BYTES = 1024,
    RKS_DARSHAN_NAME_LIMIT = 65536,
};

#endif
