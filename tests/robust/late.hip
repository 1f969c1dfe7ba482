/* Uses HIP from every kind of code that runs before and after main(), and returns from that with work in flight. */
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

#ifdef EARLY
/* HIP's exit handler is then older than the one that unregisters the kernels. */
static const hipError_t started = hipInit(0);
__managed__ unsigned total;
#else
__device__ unsigned total;
#endif

namespace
{

__global__ void count(unsigned *word)
{
    *word = atomicAdd(&total, 1) + 1;
}

unsigned uses;

void use_hip(const char *from, hipStream_t stream = nullptr)
{
    unsigned *word = nullptr;
    unsigned seen = 0;
    bool worked = hipMalloc(&word, sizeof(*word)) == hipSuccess;
    count<<<1, 1, 0, stream>>>(word);
    worked = worked && hipGetLastError() == hipSuccess &&
             hipMemcpyWithStream(&seen, word, sizeof(seen), hipMemcpyDefault, stream) == hipSuccess &&
             hipFree(word) == hipSuccess;
    if (!worked || seen != ++uses) {
        std::fprintf(stderr, "HIP does not work from %s\n", from);
        _exit(1);
    }
}

struct late_user {
    const char *name;
    hipStream_t stream;

    ~late_user()
    {
        use_hip(name, stream);
    }
};

/* It is built before the kernels are registered, and so is destroyed after they are unregistered. */
late_user global = {"a global's destructor", nullptr};

__global__ void linger()
{
    for (int i = 0; i < 1000; i++)
        atomicAdd(&total, 0);
}

__attribute__((destructor)) void last_of_all()
{
    use_hip("a destructor function");
    _exit(uses == 6 ? 0 : 1);
}

} // namespace

int main()
{
    if (std::atexit([] { use_hip("an exit handler"); }) != 0)
        return 1;
    use_hip("main");
    static late_user local = {"a local static's destructor", nullptr};
    std::thread([] {
        thread_local late_user own = {"a thread-local's destructor", hipStreamPerThread};
        linger<<<1, 1, 0, own.stream>>>();
    }).join();
    if (hipStreamCreateWithPriority(&global.stream, hipStreamDefault, -1) != hipSuccess)
        return 1;
    linger<<<1, 64, 0, global.stream>>>();
}
