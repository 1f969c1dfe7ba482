#include "ctx/memory/free.h"

#include "ctx/memory/external.h"
#include "ctx/memory/memory.h"
#include "ctx/memory/shared.h"
#include "ctx/stream/deferred.h"

hipError_t memory_free(void *pointer, unsigned kinds)
{
    deferred_collect();
    hipError_t error = memory_release(pointer, kinds & ~ALLOCATION_BIT(ALLOCATION_EXTERNAL));
    if (error == hipErrorNotFound && (kinds & ALLOCATION_BIT(ALLOCATION_EXTERNAL)))
        error = external_free_buffer(pointer);
    if (error == hipErrorNotFound && (kinds & ALLOCATION_BIT(ALLOCATION_POOL)) && shared_memory_is_of_pool(pointer))
        return shared_memory_close(pointer);
    if (error == hipErrorNotFound)
        return memory_report(hipErrorInvalidValue, pointer, "the start of an allocation that this call frees");
    return error;
}
