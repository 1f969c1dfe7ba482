#include "ctx/core/context.h"

#include "ctx/core/thread.h"

HANDLE_TABLE(context_table, HANDLE_CONTEXT, struct context);

hipError_t context_create(struct device *device, unsigned flags, struct context **out)
{
    struct context *context = handle_allocate(&context_table);
    if (!context)
        return hipErrorOutOfMemory;
    context->device = device;
    context->flags = flags;
    context->shared_config = hipSharedMemBankSizeFourByte;
    handle_publish(&context_table, &context->slot);
    *out = context;
    return hipSuccess;
}

hipError_t context_destroy(struct context *context)
{
    if (context == context->device->primary)
        return error_report(hipErrorInvalidContext, "a primary context cannot be destroyed; release or reset it");
    if (context_top() == handle_of(&context->slot))
        context_pop(NULL);
    if (!handle_revoke(&context->slot))
        return hipErrorInvalidContext;
    handle_free(&context_table, &context->slot);
    return hipSuccess;
}

void context_restore(struct context *context)
{
    context->flags = hipDeviceScheduleAuto;
    context->cache_config = hipFuncCachePreferNone;
    context->shared_config = hipSharedMemBankSizeFourByte;
    context->used = false;
}

struct context *context_from_handle(hipCtx_t handle)
{
    return found_or_report(handle_find(&context_table, handle), handle, "a context, or it was destroyed");
}

static hipCtx_t *top_item(void)
{
    const struct thread_stack *stack = &thread_self.contexts;
    return stack->depth ? (hipCtx_t *)stack->items + stack->depth - 1 : NULL;
}

hipCtx_t context_top(void)
{
    hipCtx_t *top = top_item();
    if (top)
        return *top;
    return thread_self.no_context ? NULL : handle_of(&thread_device()->primary->slot);
}

struct context *context_of(struct device *device)
{
    hipCtx_t *top = top_item();
    struct context *context = top ? handle_find(&context_table, *top) : NULL;
    return context && context->device == device ? context : device->primary;
}

static bool push_handle(hipCtx_t handle)
{
    hipCtx_t *item = (hipCtx_t *)thread_stack_push(&thread_self.contexts, sizeof(hipCtx_t));
    if (item)
        *item = handle;
    return item != NULL;
}

static void make_current(struct context *context)
{
    thread_set_device(context->device->ordinal);
    thread_self.device_chosen = true;
    context_note_use(context);
}

hipError_t context_push(struct context *context)
{
    /* An empty stack stands for the primary context, so that is pushed only when another is put on top of it. */
    bool bottom_unwritten = !top_item() && !thread_self.no_context;
    if ((bottom_unwritten && !push_handle(context_top())) || !push_handle(handle_of(&context->slot)))
        return hipErrorOutOfMemory;
    make_current(context);
    return hipSuccess;
}

hipError_t context_pop(hipCtx_t *popped)
{
    hipCtx_t top = context_top();
    if (!top)
        return error_report(hipErrorInvalidContext, "this thread's stack of contexts is empty");
    if (popped)
        *popped = top;
    if (top_item())
        thread_self.contexts.depth--;
    thread_self.no_context = true;

    struct context *below = handle_find(&context_table, context_top());
    if (below)
        thread_set_device(below->device->ordinal);
    return hipSuccess;
}

hipError_t context_set(struct context *context)
{
    hipCtx_t *top = top_item();
    if (top)
        *top = handle_of(&context->slot);
    else if (context == context->device->primary)
        thread_self.no_context = false;
    else if (!push_handle(handle_of(&context->slot)))
        return hipErrorOutOfMemory;
    make_current(context);
    return hipSuccess;
}
