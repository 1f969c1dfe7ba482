// A pipeline of three streams: one uploads chunks, one computes, one downloads. Events order each chunk's three steps,
// and the GPU is free to overlap the steps of different chunks.
#include "check.h"

#include <hip/hip_runtime.h>

constexpr unsigned chunk_count = 8;
constexpr unsigned chunk_length = 4096;
constexpr unsigned length = chunk_count * chunk_length;
constexpr unsigned block_size = 256;

__host__ __device__ inline unsigned scramble(unsigned value)
{
    for (int round = 0; round < 4; round++)
        value = (value ^ (value >> 15)) * 0x2c1b3c6dU;
    return value;
}

__global__ void scramble_all(unsigned *values)
{
    unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
    values[i] = scramble(values[i]);
}

// A wait holds on to the work that the event had recorded by then, so one event can be recorded again and again.
static void run_after(hipStream_t later, hipStream_t earlier, hipEvent_t event)
{
    CHECK(hipEventRecord(event, earlier));
    CHECK(hipStreamWaitEvent(later, event, 0));
}

static unsigned expected[length];

int main()
{
    // Only a copy of pinned memory is sure to return before it is done.
    unsigned *host = nullptr;
    unsigned *device = nullptr;
    CHECK(hipHostMalloc(&host, sizeof(expected)));
    CHECK(hipMalloc(&device, sizeof(expected)));
    for (unsigned i = 0; i < length; i++) {
        host[i] = i;
        expected[i] = scramble(i);
    }

    hipStream_t streams[3];
    hipEvent_t events[3];
    for (int i = 0; i < 3; i++) {
        CHECK(hipStreamCreateWithFlags(&streams[i], hipStreamNonBlocking));
        CHECK(hipEventCreate(&events[i]));
    }
    auto [upload, compute, download] = streams;
    auto [start, handover, stop] = events;

    CHECK(hipEventRecord(start, upload));
    for (unsigned first = 0; first < length; first += chunk_length) {
        constexpr size_t size = chunk_length * sizeof(unsigned);
        CHECK(hipMemcpyAsync(device + first, host + first, size, hipMemcpyHostToDevice, upload));
        run_after(compute, upload, handover);
        scramble_all<<<chunk_length / block_size, block_size, 0, compute>>>(device + first);
        CHECK(hipGetLastError());
        run_after(download, compute, handover);
        CHECK(hipMemcpyAsync(host + first, device + first, size, hipMemcpyDeviceToHost, download));
    }
    CHECK(hipEventRecord(stop, download));
    CHECK(hipEventSynchronize(stop));

    float milliseconds = 0;
    CHECK(hipEventElapsedTime(&milliseconds, start, stop));
    printf("%u chunks took %.3f ms.\n", chunk_count, milliseconds);
    int status = check_result(host, expected, sizeof(expected));

    for (int i = 0; i < 3; i++) {
        CHECK(hipEventDestroy(events[i]));
        CHECK(hipStreamDestroy(streams[i]));
    }
    CHECK(hipFree(device));
    CHECK(hipHostFree(host));
    return status;
}
