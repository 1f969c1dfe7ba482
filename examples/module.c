/* Plain C, built by any C compiler: loads a kernel from a file of device code and computes y = a * x + y with it. */
#include "check.h"

#include <math.h>

enum {
    COUNT = 10000,
    BLOCK_SIZE = 256
};

static float x[COUNT];
static float y[COUNT];
static float expected[COUNT];

static void *copy_to_device(const void *source, size_t size)
{
    void *copy = NULL;
    CHECK(hipMalloc(&copy, size));
    CHECK(hipMemcpy(copy, source, size, hipMemcpyHostToDevice));
    return copy;
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fprintf(stderr, "usage: %s CODE_OBJECT\n", argv[0]);
        return 2;
    }

    float a = 0.3F;
    unsigned count = COUNT;
    for (unsigned i = 0; i < count; i++) {
        x[i] = (float)i;
        y[i] = 1.0F / (float)(i + 1);
        expected[i] = fmaf(a, x[i], y[i]);
    }
    void *device_x = copy_to_device(x, sizeof(x));
    void *device_y = copy_to_device(y, sizeof(y));

    hipModule_t module;
    hipFunction_t saxpy;
    CHECK(hipModuleLoad(&module, argv[1]));
    CHECK(hipModuleGetFunction(&saxpy, module, "saxpy"));

    /* One pointer for each of the kernel's parameters, to a value of exactly its type. */
    void *arguments[] = {&a, &device_x, &device_y, &count};
    unsigned blocks = (count + BLOCK_SIZE - 1) / BLOCK_SIZE;
    CHECK(hipModuleLaunchKernel(saxpy, blocks, 1, 1, BLOCK_SIZE, 1, 1, 0, NULL, arguments, NULL));
    CHECK(hipMemcpy(y, device_y, sizeof(y), hipMemcpyDeviceToHost));

    CHECK(hipModuleUnload(module));
    CHECK(hipFree(device_x));
    CHECK(hipFree(device_y));
    return check_result(y, expected, sizeof(y));
}
