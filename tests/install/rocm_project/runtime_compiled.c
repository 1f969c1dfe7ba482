#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <rocm-core/rocm_version.h>
#include <stdio.h>

_Static_assert(ROCM_VERSION_MAJOR == RELEASE && HIP_VERSION_MAJOR == RELEASE, "the versions differ");

int main(void)
{
    static char code[1 << 20];
    const char *source = "extern \"C\" __global__ void answer(int *out) { *out = 6 * 7; }";
    const char *options[] = {"--offload-arch=gfx90a"};
    hiprtcProgram program;
    hipModule_t module;
    hipFunction_t kernel;
    size_t size = 0;
    int *out = NULL;

    if (hiprtcCreateProgram(&program, source, "answer.hip", 0, NULL, NULL) ||
        hiprtcCompileProgram(program, 1, options) || hiprtcGetCodeSize(program, &size) || size > sizeof(code) ||
        hiprtcGetCode(program, code))
        return 1;
    if (hipModuleLoadData(&module, code) || hipModuleGetFunction(&kernel, module, "answer") ||
        hipHostMalloc((void **)&out, sizeof(*out), 0) ||
        hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&out}, NULL) || hipDeviceSynchronize())
        return 2;
    printf("result %d\n", *out);
    return 0;
}
