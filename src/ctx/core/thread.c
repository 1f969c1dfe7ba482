#include "ctx/core/thread.h"

#include "util/array.h"

_Thread_local struct thread thread_self;
pthread_key_t thread_exit_key;

bool thread_stack_grow(struct thread_stack *stack, size_t item_size)
{
    thread_clean_up_at_exit();
    return array_reserve((void *)&stack->items, &stack->capacity, stack->depth + 1, item_size);
}
