#include "ctx/launch/printf_launch.h"

#define BUFFER_SIZE (4 * MIB)

/* Each device keeps the buffer of its last launch for the next. */
static _Atomic(struct printf_buffer *) spares[HB_MAX_AGENTS];

hipError_t printf_launch_begin(const struct function *function, struct printf_buffer **out)
{
    struct hb_agent *agent = function->device->agent;
    void *buffer = atomic_exchange(&spares[agent->index], NULL);
    if (!buffer && hb_memory_allocate(agent, HB_MEMORY_HOST, BUFFER_SIZE, 0, &buffer) != HB_OK)
        return error_report(hipErrorOutOfMemory, "cannot allocate the printf buffer of %s", function->kernel->name);
    printf_buffer_initialize(buffer, BUFFER_SIZE);
    *out = buffer;
    return hipSuccess;
}

void printf_launch_end(const struct function *function, struct printf_buffer *buffer)
{
    printf_buffer_drain(buffer, BUFFER_SIZE, function->object);
    hb_memory_free(atomic_exchange(&spares[function->device->agent->index], buffer));
}
