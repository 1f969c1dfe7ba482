// Each situation in which a runtime must choose a fence, a hidden argument or a kind of memory, with a kernel of its
// own name. It checks no result, so that it also runs on the targets that execute nothing.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>

#define OK(call) ((call) == hipSuccess ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))
#define KERNEL(name)                                                                                                   \
    extern "C" __global__ void wire_##name(int *memory)                                                                \
    {                                                                                                                  \
        memory[0] += gridDim.x + blockDim.y;                                                                           \
    }
#define LAUNCH(name, stream, memory) wire_##name<<<dim3(2, 3), dim3(5, 7), 0, stream>>>(memory)

KERNEL(first)
KERNEL(between_kernels)
KERNEL(before_synchronize)
KERNEL(after_synchronize)
KERNEL(before_download)
KERNEL(after_upload)
KERNEL(before_event)
KERNEL(after_event)
KERNEL(before_callback)
KERNEL(after_callback)
KERNEL(on_null_stream)
KERNEL(pinned)
KERNEL(noncoherent)
KERNEL(registered)
KERNEL(managed)
KERNEL(pool)
KERNEL(first_in_graph)
KERNEL(last_in_graph)

extern "C" __global__ void wire_shared_memory(int *memory)
{
    extern __shared__ int dynamic[];
    __shared__ volatile int fixed[25];
    fixed[threadIdx.x] = dynamic[threadIdx.x] = 1;
    memory[0] = fixed[0];
}

extern "C" __global__ void wire_services(int *memory)
{
    if (memory[1] == -1)
        printf("%p\n", malloc(8));
}

static __device__ __attribute__((noinline)) int recurse(volatile int *depth)
{
    volatile int next = *depth - 1;
    return next > 0 ? recurse(&next) + recurse(&next) : 1;
}

extern "C" __global__ void wire_stack(int *memory)
{
    memory[0] = recurse(memory + 1);
}

struct Noise {
    unsigned char bytes[4000];
};

__global__ void take_noise(Noise)
{
}

// So that a hidden argument which is left unwritten is not zero by luck.
static void soil_argument_memory(hipStream_t stream)
{
    Noise noise;
    memset(&noise, 0xa5, sizeof(noise));
    for (int i = 0; i < 200; i++) {
        take_noise<<<1, 1, 0, stream>>>(noise);
        OK(hipStreamSynchronize(stream));
    }
}

static void fences(int *device, int *pinned, size_t bytes, hipStream_t stream)
{
    hipStream_t other = nullptr;
    hipEvent_t event = nullptr;
    OK(hipStreamCreate(&other));
    OK(hipEventCreate(&event));
    LAUNCH(first, stream, device);
    LAUNCH(between_kernels, stream, device);
    LAUNCH(before_synchronize, stream, device);
    OK(hipStreamSynchronize(stream));
    LAUNCH(after_synchronize, stream, device);
    LAUNCH(before_download, stream, device);
    OK(hipMemcpyAsync(pinned, device, bytes, hipMemcpyDeviceToHost, stream));
    OK(hipMemcpyAsync(device, pinned, bytes, hipMemcpyHostToDevice, stream));
    LAUNCH(after_upload, stream, device);
    LAUNCH(before_event, stream, device);
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(other, event, 0));
    LAUNCH(after_event, other, device);
    LAUNCH(before_callback, other, device);
    OK(hipStreamAddCallback(other, [](hipStream_t, hipError_t, void *) {}, nullptr, 0));
    LAUNCH(after_callback, other, device);
    LAUNCH(on_null_stream, nullptr, device);
    OK(hipDeviceSynchronize());
}

static void memory_kinds(int *pinned, hipStream_t stream)
{
    alignas(4096) static int own[1024];
    int *memory = nullptr;
    int *pooled = nullptr;
    // AMD's 7.2 waits for the stream when its pool grows. That marker would pass for a fence of a kernel next to it.
    OK(hipMallocAsync(&pooled, 64, stream));
    OK(hipStreamSynchronize(stream));
    LAUNCH(pinned, stream, pinned);
    OK(hipHostMalloc(&memory, 64, hipHostMallocNonCoherent));
    LAUNCH(noncoherent, stream, memory);
    OK(hipHostRegister(own, sizeof(own), 0));
    OK(hipHostGetDevicePointer(reinterpret_cast<void **>(&memory), own, 0));
    LAUNCH(registered, stream, memory);
    OK(hipMallocManaged(&memory, 64));
    LAUNCH(managed, stream, memory);
    LAUNCH(pool, stream, pooled);
    OK(hipStreamSynchronize(stream));
}

static void replay(int *device, hipStream_t stream)
{
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    LAUNCH(first_in_graph, stream, device);
    LAUNCH(last_in_graph, stream, device);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
}

int main(int argc, char **)
{
    constexpr size_t bytes = 1 << 20;
    int *device = nullptr;
    int *pinned = nullptr;
    hipStream_t stream = nullptr;
    OK(hipMalloc(&device, bytes));
    OK(hipHostMalloc(&pinned, bytes, 0));
    OK(hipStreamCreate(&stream));
    OK(hipMemset(device, 0, bytes));
    // While the null stream is busy, AMD's runtime puts a wait for it before every launch.
    OK(hipDeviceSynchronize());
    if (argc > 2) {
        // On gfx12, whose waves could not tell these blocks apart. The first opens a run, for the quick path.
        wire_shared_memory<<<dim3(1, 65536), 25, 100, stream>>>(device);
        OK(hipGetLastError());
        wire_shared_memory<<<dim3(1, 65537), 25, 100, stream>>>(device);
        return hipGetLastError() != hipErrorInvalidConfiguration;
    }
    if (argc > 1) {
        // diff.py checks which runtime has answered.
        Dl_info library;
        puts(dladdr(dlsym(RTLD_DEFAULT, "hipMalloc"), &library) ? library.dli_fname : "");
        soil_argument_memory(stream);
    }
    fences(device, pinned, bytes, stream);
    memory_kinds(pinned, stream);
    replay(device, stream);
    wire_shared_memory<<<1, 25, 100, stream>>>(device);
    wire_services<<<1, 1, 0, stream>>>(device);
    wire_stack<<<1, 1, 0, stream>>>(device);
    OK(hipGetLastError());
    OK(hipDeviceSynchronize());
}
