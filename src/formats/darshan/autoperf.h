/* The counters of the AutoPerf modules, as X(name text). */
#ifndef RKS_FORMATS_DARSHAN_AUTOPERF_H
#define RKS_FORMATS_DARSHAN_AUTOPERF_H

/* clang-format off */
/* Each MPI call is M if it carries a message and C if it is only counted. */
#define RKS_APMPI_CALLS(X, M, C) \
    M(X, "SEND") M(X, "SSEND") M(X, "RSEND") M(X, "BSEND") M(X, "RECV") M(X, "SENDRECV") \
    M(X, "SENDRECV_REPLACE") M(X, "ISEND") M(X, "ISSEND") M(X, "IRSEND") M(X, "IBSEND") \
    M(X, "IRECV") C(X, "PROBE") C(X, "IPROBE") C(X, "TEST") C(X, "TESTANY") C(X, "TESTALL") \
    C(X, "TESTSOME") C(X, "WAIT") C(X, "WAITANY") C(X, "WAITALL") C(X, "WAITSOME") \
    C(X, "BARRIER") C(X, "IBARRIER") RKS_APMPI_COLLECTIVES(X, M, "") \
    RKS_APMPI_COLLECTIVES(X, M, "I") M(X, "PUT") M(X, "GET") M(X, "ACCUMULATE") \
    M(X, "GET_ACCUMULATE") C(X, "FETCH_AND_OP") C(X, "COMPARE_AND_SWAP") C(X, "WIN_FENCE") \
    C(X, "WIN_START") C(X, "WIN_COMPLETE") C(X, "WIN_POST") C(X, "WIN_WAIT") C(X, "WIN_TEST") \
    C(X, "WIN_LOCK") C(X, "WIN_UNLOCK") C(X, "WIN_UNLOCK_ALL") C(X, "WIN_FLUSH") \
    C(X, "WIN_FLUSH_ALL") C(X, "WIN_FLUSH_LOCAL") C(X, "WIN_FLUSH_LOCAL_ALL") C(X, "WIN_SYNC")
#define RKS_APMPI_COLLECTIVES(X, M, I) \
    M(X, I "BCAST") M(X, I "GATHER") M(X, I "GATHERV") M(X, I "SCATTER") M(X, I "SCATTERV") \
    M(X, I "SCAN") M(X, I "EXSCAN") M(X, I "ALLGATHER") M(X, I "ALLGATHERV") M(X, I "REDUCE") \
    M(X, I "ALLREDUCE") M(X, I "REDUCE_SCATTER") M(X, I "ALLTOALL") M(X, I "ALLTOALLV") \
    M(X, I "ALLTOALLW")

#define RKS_APMPI_COUNT(X, call) X("MPI_" call "_CALL_COUNT")
#define RKS_APMPI_BIN(X, call, sizes) X("MPI_" call "_MSG_SIZE_AGG_" sizes)
#define RKS_APMPI_MESSAGES(X, call) \
    RKS_APMPI_COUNT(X, call) X("MPI_" call "_TOTAL_BYTES") RKS_APMPI_BIN(X, call, "0_256") \
    RKS_APMPI_BIN(X, call, "256_1K") RKS_APMPI_BIN(X, call, "1K_8K") \
    RKS_APMPI_BIN(X, call, "8K_256K") RKS_APMPI_BIN(X, call, "256K_1M") \
    RKS_APMPI_BIN(X, call, "1M_PLUS")
#define RKS_APMPI_TIMES(X, call) \
    X("MPI_" call "_TOTAL_TIME") X("MPI_" call "_MIN_TIME") X("MPI_" call "_MAX_TIME")
#define RKS_APMPI_SYNC(X, call) X("MPI_" call "_TOTAL_SYNC_TIME")

#define RKS_APMPI_INTS(X) RKS_APMPI_CALLS(X, RKS_APMPI_MESSAGES, RKS_APMPI_COUNT)
#define RKS_APMPI_FLOATS(X) \
    RKS_APMPI_CALLS(X, RKS_APMPI_TIMES, RKS_APMPI_TIMES) RKS_APMPI_SYNC(X, "BARRIER") \
    RKS_APMPI_COLLECTIVES(X, RKS_APMPI_SYNC, "") \
    X("MPI_TOTAL_COMM_TIME") X("MPI_TOTAL_COMM_SYNC_TIME")

/* An Aries router has five rows of network tiles and one of processor tiles. */
#define RKS_APXC_COUNTER(X, tile, what) X("APXC_AR_RTR_" tile "_INQ_PRF_" what)
#define RKS_APXC_FLITS(X, tile, channel) RKS_APXC_COUNTER(X, tile, "INCOMING_FLIT_VC" #channel)
#define RKS_APXC_NETWORK(X, tile) \
    RKS_APXC_FLITS(X, tile, 0) RKS_APXC_FLITS(X, tile, 1) RKS_APXC_FLITS(X, tile, 2) \
    RKS_APXC_FLITS(X, tile, 3) RKS_APXC_FLITS(X, tile, 4) RKS_APXC_FLITS(X, tile, 5) \
    RKS_APXC_FLITS(X, tile, 6) RKS_APXC_FLITS(X, tile, 7) \
    RKS_APXC_COUNTER(X, tile, "ROWBUS_STALL_CNT")
#define RKS_APXC_PROCESSOR(X, tile) \
    RKS_APXC_FLITS(X, tile, 0) RKS_APXC_FLITS(X, tile, 4) \
    RKS_APXC_COUNTER(X, tile, "REQ_ROWBUS_STALL_CNT") \
    RKS_APXC_COUNTER(X, tile, "RSP_ROWBUS_STALL_CNT")
#define RKS_APXC_ROW(X, T, row) \
    T(X, row "_0") T(X, row "_1") T(X, row "_2") T(X, row "_3") T(X, row "_4") T(X, row "_5") \
    T(X, row "_6") T(X, row "_7")
#define RKS_APXC_INTS(X) \
    RKS_APXC_ROW(X, RKS_APXC_NETWORK, "0") RKS_APXC_ROW(X, RKS_APXC_NETWORK, "1") \
    RKS_APXC_ROW(X, RKS_APXC_NETWORK, "2") RKS_APXC_ROW(X, RKS_APXC_NETWORK, "3") \
    RKS_APXC_ROW(X, RKS_APXC_NETWORK, "4") RKS_APXC_ROW(X, RKS_APXC_PROCESSOR, "PT_5")
/* clang-format on */

/* Indices in APMPI's `floats`, and in its header's `ints`. */
enum { RKS_APMPI_FIRST_SYNC_TIME = 222, RKS_APMPI_TOTAL_TIME = 238, RKS_APMPI_SYNC_FLAG = 1 };

#endif
