// Within a block a fence leaves no trace in the code, so only a source without any shows that one is missing.
#pragma once

#include "common.h"

// The second wave is slow, so the first has always drawn its ticket by then.
BUG(shared_ticket_orders_nothing)
{
    __shared__ int tickets, value;
    if (threadIdx.x == 0)
        tickets = 0;
    __syncthreads();
    if (threadIdx.x == 0)
        value = 7; // ticket_write
    for (unsigned i = 0; i < threadIdx.x / 64 * 50; i++)
        atomicAdd(&out[255], 1);
    int ticket = atomicAdd(&tickets, 1);
    if (Fixed)
        __syncthreads();
    if (threadIdx.x >= 64)
        out[ticket] = static_cast<volatile int &>(value); // ticket_read
}
