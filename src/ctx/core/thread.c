#include "ctx/core/thread.h"

#include <stdlib.h>

_Thread_local struct thread thread_self;
pthread_key_t thread_exit_key;

bool thread_stack_grow(struct thread_stack *stack, size_t item_size)
{
    unsigned capacity = stack->capacity ? 2 * stack->capacity : 4;
    void *items = capacity ? reallocarray(stack->items, capacity, item_size) : NULL;
    if (!items)
        return false;
    stack->items = items;
    stack->capacity = capacity;
    thread_clean_up_at_exit();
    return true;
}
