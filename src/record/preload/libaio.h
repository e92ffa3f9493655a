/* Linux's own asynchronous I/O, which programs reach through libaio or through syscall(). */
#ifndef RKS_RECORD_PRELOAD_LIBAIO_H
#define RKS_RECORD_PRELOAD_LIBAIO_H

#include <linux/aio_abi.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef long rks_libaio_submit_fn(void *context, long count, struct iocb **blocks);

/* Submits requests through `submit`, counts those that were taken, and returns as it does. */
long rks_libaio_submit(rks_libaio_submit_fn *submit, void *context, long count,
                       struct iocb **blocks);
/* After a call that began at `start` and gave `count` events. */
void rks_libaio_reaped(const struct io_event *events, long count, uint64_t start);

#pragma GCC visibility pop

#endif
