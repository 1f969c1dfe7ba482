// Prints the order in which the waves of a block reach an atomic, which only the virtual GPU's seed decides.
#include <hip/hip_runtime.h>
#include <stdio.h>

constexpr int waves = 16;

__global__ void take_tickets(int *tickets)
{
    __shared__ int next;
    next = 0;
    __syncthreads();
    if (threadIdx.x % warpSize == 0)
        tickets[threadIdx.x / warpSize] = atomicAdd(&next, 1);
}

int main()
{
    int *tickets = nullptr;
    int wave_size = 0;
    if (hipHostMalloc(&tickets, waves * sizeof(int)) ||
        hipDeviceGetAttribute(&wave_size, hipDeviceAttributeWarpSize, 0))
        return 1;
    take_tickets<<<1, waves * wave_size>>>(tickets);
    if (hipDeviceSynchronize())
        return 1;
    for (int wave = 0; wave < waves; wave++)
        printf("%d ", tickets[wave]);
    puts("");
}
