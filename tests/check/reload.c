/*
 * Usage: reload ONE_BLOCK ALL_BLOCKS. It runs the two modules of reloaded.hip in turn, as a tuner of kernels does. One
 * comes to the addresses that the other has left, and must not be judged by what the checker knew of that.
 */
#include <hip/hip_runtime_api.h>
#include <stdbool.h>

#define ROUNDS 8

static bool run(const char *path, unsigned blocks, int *sum)
{
    hipModule_t module = NULL;
    hipFunction_t add = NULL;
    void *arguments[] = {(void *)&sum};

    return hipModuleLoad(&module, path) == hipSuccess && hipModuleGetFunction(&add, module, "add") == hipSuccess &&
           hipModuleLaunchKernel(add, blocks, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) == hipSuccess &&
           hipDeviceSynchronize() == hipSuccess && hipModuleUnload(module) == hipSuccess;
}

int main(int argc, char **argv)
{
    int *sum = NULL;
    bool works = argc == 3 && hipMalloc((void **)&sum, sizeof(*sum)) == hipSuccess &&
                 hipMemset(sum, 0, sizeof(*sum)) == hipSuccess;

    /* The addresses of the loads settle into a short cycle. */
    for (int round = 0; works && round < 2 * ROUNDS; round++)
        works = round < ROUNDS ? run(argv[1], 1, sum) : run(argv[2], 4, sum);
    return !works || hipFree(sum) != hipSuccess;
}
