/* Every kind of event in OTF2 3, with its fields. Readers and writers are driven by this table. */
#ifndef RKS_TRACE_EVENTS_H
#define RKS_TRACE_EVENTS_H

#include "trace/types.h"

/* X(KIND, number, Name, field count, (TYPE, field)...). The numbers are OTF2's record types, so
 * they may be stored. In a list event the fields after the count repeat. */
/* clang-format off */
#define RKS_BARE_EVENTS(X) \
    X(MPI_COLLECTIVE_BEGIN, 22, MpiCollectiveBegin, 0, ) \
    X(OMP_JOIN, 25, OmpJoin, 0, ) \
    X(RMA_COLLECTIVE_BEGIN, 37, RmaCollectiveBegin, 0, )

#define RKS_FIXED_EVENTS(X) \
    X(BUFFER_FLUSH, 10, BufferFlush, 1, (TIME, stopTime)) \
    X(MEASUREMENT_ON_OFF, 11, MeasurementOnOff, 1, (MEASUREMENT_MODE, measurementMode)) \
    X(ENTER, 12, Enter, 1, (REGION, region)) \
    X(LEAVE, 13, Leave, 1, (REGION, region)) \
    X(MPI_SEND, 14, MpiSend, 4, (UINT32, receiver), (COMM, communicator), (UINT32, msgTag), \
      (UINT64, msgLength)) \
    X(MPI_ISEND, 15, MpiIsend, 5, (UINT32, receiver), (COMM, communicator), (UINT32, msgTag), \
      (UINT64, msgLength), (UINT64, requestID)) \
    X(MPI_ISEND_COMPLETE, 16, MpiIsendComplete, 1, (UINT64, requestID)) \
    X(MPI_IRECV_REQUEST, 17, MpiIrecvRequest, 1, (UINT64, requestID)) \
    X(MPI_RECV, 18, MpiRecv, 4, (UINT32, sender), (COMM, communicator), (UINT32, msgTag), \
      (UINT64, msgLength)) \
    X(MPI_IRECV, 19, MpiIrecv, 5, (UINT32, sender), (COMM, communicator), (UINT32, msgTag), \
      (UINT64, msgLength), (UINT64, requestID)) \
    X(MPI_REQUEST_TEST, 20, MpiRequestTest, 1, (UINT64, requestID)) \
    X(MPI_REQUEST_CANCELLED, 21, MpiRequestCancelled, 1, (UINT64, requestID)) \
    X(MPI_COLLECTIVE_END, 23, MpiCollectiveEnd, 5, (COLLECTIVE_OP, collectiveOp), \
      (COMM, communicator), (UINT32, root), (UINT64, sizeSent), (UINT64, sizeReceived)) \
    X(OMP_FORK, 24, OmpFork, 1, (UINT32, numberOfRequestedThreads)) \
    X(OMP_ACQUIRE_LOCK, 26, OmpAcquireLock, 2, (UINT32, lockID), (UINT32, acquisitionOrder)) \
    X(OMP_RELEASE_LOCK, 27, OmpReleaseLock, 2, (UINT32, lockID), (UINT32, acquisitionOrder)) \
    X(OMP_TASK_CREATE, 28, OmpTaskCreate, 1, (UINT64, taskID)) \
    X(OMP_TASK_SWITCH, 29, OmpTaskSwitch, 1, (UINT64, taskID)) \
    X(OMP_TASK_COMPLETE, 30, OmpTaskComplete, 1, (UINT64, taskID)) \
    X(PARAMETER_STRING, 32, ParameterString, 2, (PARAMETER, parameter), (STRING, string)) \
    X(PARAMETER_INT, 33, ParameterInt, 2, (PARAMETER, parameter), (INT64, value)) \
    X(PARAMETER_UNSIGNED_INT, 34, ParameterUnsignedInt, 2, (PARAMETER, parameter), \
      (UINT64, value)) \
    X(RMA_WIN_CREATE, 35, RmaWinCreate, 1, (RMA_WIN, win)) \
    X(RMA_WIN_DESTROY, 36, RmaWinDestroy, 1, (RMA_WIN, win)) \
    X(RMA_COLLECTIVE_END, 38, RmaCollectiveEnd, 6, (COLLECTIVE_OP, collectiveOp), \
      (RMA_SYNC_LEVEL, syncLevel), (RMA_WIN, win), (UINT32, root), (UINT64, bytesSent), \
      (UINT64, bytesReceived)) \
    X(RMA_GROUP_SYNC, 39, RmaGroupSync, 3, (RMA_SYNC_LEVEL, syncLevel), (RMA_WIN, win), \
      (GROUP, group)) \
    X(RMA_REQUEST_LOCK, 40, RmaRequestLock, 4, (RMA_WIN, win), (UINT32, remote), \
      (UINT64, lockId), (LOCK_TYPE, lockType)) \
    X(RMA_ACQUIRE_LOCK, 41, RmaAcquireLock, 4, (RMA_WIN, win), (UINT32, remote), \
      (UINT64, lockId), (LOCK_TYPE, lockType)) \
    X(RMA_TRY_LOCK, 42, RmaTryLock, 4, (RMA_WIN, win), (UINT32, remote), (UINT64, lockId), \
      (LOCK_TYPE, lockType)) \
    X(RMA_RELEASE_LOCK, 43, RmaReleaseLock, 3, (RMA_WIN, win), (UINT32, remote), \
      (UINT64, lockId)) \
    X(RMA_SYNC, 44, RmaSync, 3, (RMA_WIN, win), (UINT32, remote), (RMA_SYNC_TYPE, syncType)) \
    X(RMA_WAIT_CHANGE, 45, RmaWaitChange, 1, (RMA_WIN, win)) \
    X(RMA_PUT, 46, RmaPut, 4, (RMA_WIN, win), (UINT32, remote), (UINT64, bytes), \
      (UINT64, matchingId)) \
    X(RMA_GET, 47, RmaGet, 4, (RMA_WIN, win), (UINT32, remote), (UINT64, bytes), \
      (UINT64, matchingId)) \
    X(RMA_ATOMIC, 48, RmaAtomic, 6, (RMA_WIN, win), (UINT32, remote), (RMA_ATOMIC_TYPE, type), \
      (UINT64, bytesSent), (UINT64, bytesReceived), (UINT64, matchingId)) \
    X(RMA_OP_COMPLETE_BLOCKING, 49, RmaOpCompleteBlocking, 2, (RMA_WIN, win), \
      (UINT64, matchingId)) \
    X(RMA_OP_COMPLETE_NON_BLOCKING, 50, RmaOpCompleteNonBlocking, 2, (RMA_WIN, win), \
      (UINT64, matchingId)) \
    X(RMA_OP_TEST, 51, RmaOpTest, 2, (RMA_WIN, win), (UINT64, matchingId)) \
    X(RMA_OP_COMPLETE_REMOTE, 52, RmaOpCompleteRemote, 2, (RMA_WIN, win), (UINT64, matchingId)) \
    X(THREAD_FORK, 53, ThreadFork, 2, (PARADIGM, model), (UINT32, numberOfRequestedThreads)) \
    X(THREAD_JOIN, 54, ThreadJoin, 1, (PARADIGM, model)) \
    X(THREAD_TEAM_BEGIN, 55, ThreadTeamBegin, 1, (COMM, threadTeam)) \
    X(THREAD_TEAM_END, 56, ThreadTeamEnd, 1, (COMM, threadTeam)) \
    X(THREAD_ACQUIRE_LOCK, 57, ThreadAcquireLock, 3, (PARADIGM, model), (UINT32, lockID), \
      (UINT32, acquisitionOrder)) \
    X(THREAD_RELEASE_LOCK, 58, ThreadReleaseLock, 3, (PARADIGM, model), (UINT32, lockID), \
      (UINT32, acquisitionOrder)) \
    X(THREAD_TASK_CREATE, 59, ThreadTaskCreate, 3, (COMM, threadTeam), (UINT32, creatingThread), \
      (UINT32, generationNumber)) \
    X(THREAD_TASK_SWITCH, 60, ThreadTaskSwitch, 3, (COMM, threadTeam), (UINT32, creatingThread), \
      (UINT32, generationNumber)) \
    X(THREAD_TASK_COMPLETE, 61, ThreadTaskComplete, 3, (COMM, threadTeam), \
      (UINT32, creatingThread), (UINT32, generationNumber)) \
    X(THREAD_CREATE, 62, ThreadCreate, 2, (COMM, threadContingent), (UINT64, sequenceCount)) \
    X(THREAD_BEGIN, 63, ThreadBegin, 2, (COMM, threadContingent), (UINT64, sequenceCount)) \
    X(THREAD_WAIT, 64, ThreadWait, 2, (COMM, threadContingent), (UINT64, sequenceCount)) \
    X(THREAD_END, 65, ThreadEnd, 2, (COMM, threadContingent), (UINT64, sequenceCount)) \
    X(CALLING_CONTEXT_ENTER, 66, CallingContextEnter, 2, (CALLING_CONTEXT, callingContext), \
      (UINT32, unwindDistance)) \
    X(CALLING_CONTEXT_LEAVE, 67, CallingContextLeave, 1, (CALLING_CONTEXT, callingContext)) \
    X(CALLING_CONTEXT_SAMPLE, 68, CallingContextSample, 3, (CALLING_CONTEXT, callingContext), \
      (UINT32, unwindDistance), (INTERRUPT_GENERATOR, interruptGenerator)) \
    X(IO_CREATE_HANDLE, 69, IoCreateHandle, 4, (IO_HANDLE, handle), (IO_ACCESS_MODE, mode), \
      (IO_CREATION_FLAG, creationFlags), (IO_STATUS_FLAG, statusFlags)) \
    X(IO_DESTROY_HANDLE, 70, IoDestroyHandle, 1, (IO_HANDLE, handle)) \
    X(IO_DUPLICATE_HANDLE, 71, IoDuplicateHandle, 3, (IO_HANDLE, oldHandle), \
      (IO_HANDLE, newHandle), (IO_STATUS_FLAG, statusFlags)) \
    X(IO_SEEK, 72, IoSeek, 4, (IO_HANDLE, handle), (INT64, offsetRequest), \
      (IO_SEEK_OPTION, whence), (UINT64, offsetResult)) \
    X(IO_CHANGE_STATUS_FLAGS, 73, IoChangeStatusFlags, 2, (IO_HANDLE, handle), \
      (IO_STATUS_FLAG, statusFlags)) \
    X(IO_DELETE_FILE, 74, IoDeleteFile, 2, (IO_PARADIGM, ioParadigm), (IO_FILE, file)) \
    X(IO_OPERATION_BEGIN, 75, IoOperationBegin, 5, (IO_HANDLE, handle), \
      (IO_OPERATION_MODE, mode), (IO_OPERATION_FLAG, operationFlags), (UINT64, bytesRequest), \
      (UINT64, matchingId)) \
    X(IO_OPERATION_TEST, 76, IoOperationTest, 2, (IO_HANDLE, handle), (UINT64, matchingId)) \
    X(IO_OPERATION_ISSUED, 77, IoOperationIssued, 2, (IO_HANDLE, handle), (UINT64, matchingId)) \
    X(IO_OPERATION_COMPLETE, 78, IoOperationComplete, 3, (IO_HANDLE, handle), \
      (UINT64, bytesResult), (UINT64, matchingId)) \
    X(IO_OPERATION_CANCELLED, 79, IoOperationCancelled, 2, (IO_HANDLE, handle), \
      (UINT64, matchingId)) \
    X(IO_ACQUIRE_LOCK, 80, IoAcquireLock, 2, (IO_HANDLE, handle), (LOCK_TYPE, lockType)) \
    X(IO_RELEASE_LOCK, 81, IoReleaseLock, 2, (IO_HANDLE, handle), (LOCK_TYPE, lockType)) \
    X(IO_TRY_LOCK, 82, IoTryLock, 2, (IO_HANDLE, handle), (LOCK_TYPE, lockType)) \
    X(PROGRAM_END, 84, ProgramEnd, 1, (INT64, exitStatus)) \
    X(NON_BLOCKING_COLLECTIVE_REQUEST, 85, NonBlockingCollectiveRequest, 1, (UINT64, requestID)) \
    X(NON_BLOCKING_COLLECTIVE_COMPLETE, 86, NonBlockingCollectiveComplete, 6, \
      (COLLECTIVE_OP, collectiveOp), (COMM, communicator), (UINT32, root), (UINT64, sizeSent), \
      (UINT64, sizeReceived), (UINT64, requestID)) \
    X(COMM_CREATE, 87, CommCreate, 1, (COMM, communicator)) \
    X(COMM_DESTROY, 88, CommDestroy, 1, (COMM, communicator))

#define RKS_LIST_EVENTS(X) \
    X(METRIC, 31, Metric, 4, (METRIC, metric), (COUNT8, numberOfMetrics), (TYPE, typeIDs), \
      (METRIC_VALUE, metricValues)) \
    X(PROGRAM_BEGIN, 83, ProgramBegin, 3, (STRING, programName), (COUNT32, numberOfArguments), \
      (STRING, programArguments))

#define RKS_EVENTS(X) RKS_BARE_EVENTS(X) RKS_FIXED_EVENTS(X) RKS_LIST_EVENTS(X)

typedef enum rks_event_kind {
#define RKS_X(kind, number, ...) RKS_EVENT_##kind = (number),
    RKS_EVENTS(RKS_X)
#undef RKS_X
    RKS_EVENT_LIMIT = RKS_EVENT_COMM_DESTROY + 1,
} rks_event_kind;

/* struct rks_MpiSend and so on name an event's fields: see RKS_FIELDS() in trace.h. */
#define RKS_X(kind, number, Name, ...) \
    struct rks_##Name { RKS_EACH_FIELD(RKS_FIELD_MEMBER, __VA_ARGS__) };
RKS_FIXED_EVENTS(RKS_X)
RKS_LIST_EVENTS(RKS_X)
#undef RKS_X
/* clang-format on */

/* Indexed by kind. Enter and Leave are listed with their region, which a batch keeps in `args`. */
extern const rks_layout rks_event_layouts[RKS_EVENT_LIMIT];

static inline bool rks_event_is_call(unsigned kind)
{
    return (kind & ~1U) == RKS_EVENT_ENTER;
}

#endif
