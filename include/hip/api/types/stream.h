/* Types and flags of streams and events. */
#pragma once

#include <stdint.h>

#include "error.h"
#include "handles.h"

#define hipStreamDefault 0x0
#define hipStreamNonBlocking 0x1 /* not ordered with the null stream */

#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1  /* hipEventSynchronize() sleeps */
#define hipEventDisableTiming 0x2 /* cheaper to record */
#define hipEventInterprocess 0x4  /* needs hipEventDisableTiming */
/* How far the writes before a record are made visible. An event takes at most one of these flags. */
#define hipEventDisableSystemFence 0x20000000
#define hipEventReleaseToDevice 0x40000000
#define hipEventReleaseToSystem 0x80000000

/* In a capture, External makes a node of the record or wait instead of an edge. */
#define hipEventRecordDefault 0x0
#define hipEventRecordExternal 0x1
#define hipEventWaitDefault 0x0
#define hipEventWaitExternal 0x1

typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void *user_data);
typedef void (*hipHostFn_t)(void *user_data);

/* What hipStreamWaitValue32() and 64 wait for, with `word` being the memory's content under the mask. */
#define hipStreamWaitValueGte 0x0 /* word >= value */
#define hipStreamWaitValueEq 0x1  /* word == value */
#define hipStreamWaitValueAnd 0x2 /* word & value is not zero */
#define hipStreamWaitValueNor 0x3 /* ~(word | value) is not zero under the mask */

/* What hipStreamWriteValue32() and 64 do. The last two are atomic, and AMD's alone. */
#define hipStreamWriteValueDefault 0x0         /* word = value */
#define hipExtStreamWriteValueIncrement 0x1000 /* word += value */
#define hipExtStreamWriteValueDecrement 0x1001 /* word -= value */

typedef enum hipStreamBatchMemOpType {
    hipStreamMemOpWaitValue32 = 1,
    hipStreamMemOpWriteValue32 = 2,
    hipStreamMemOpFlushRemoteWrites = 3,
    hipStreamMemOpWaitValue64 = 4,
    hipStreamMemOpWriteValue64 = 5,
    hipStreamMemOpBarrier = 6,
} hipStreamBatchMemOpType;

/* One step of hipStreamBatchMemOp(). `operation` says which member is read. */
typedef union hipStreamBatchMemOpParams_union {
    hipStreamBatchMemOpType operation;
    struct hipStreamMemOpValueParams {
        hipStreamBatchMemOpType operation;
        hipDeviceptr_t address;
        union {
            uint32_t value;
            uint64_t value64;
        };
        unsigned flags;
        hipDeviceptr_t alias;
    } waitValue, writeValue;
    struct {
        hipStreamBatchMemOpType operation;
        unsigned flags;
    } flushRemoteWrites, memoryBarrier;
    uint64_t pad[6];
} hipStreamBatchMemOpParams;
