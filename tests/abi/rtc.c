/*
 * A kernel goes through our forwarders to the system's hiprtc, and then runs.
 * Covers: hiprtcVersion hiprtcGetErrorString hiprtcCreateProgram hiprtcAddNameExpression hiprtcCompileProgram
 * Covers: hiprtcGetLoweredName hiprtcGetCodeSize hiprtcGetCode hiprtcGetProgramLogSize hiprtcGetProgramLog
 * Covers: hiprtcDestroyProgram hiprtcGetBitcodeSize hiprtcGetBitcode hiprtcLinkCreate hiprtcLinkAddData
 * Covers: hipLinkCreate hipLinkAddData hipLinkAddFile hipLinkComplete hipLinkDestroy
 * Covers: hiprtcLinkAddFile hiprtcLinkComplete hiprtcLinkDestroy
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <dlfcn.h>

#include "hip/hip_runtime_api.h"
#include "hip/hiprtc.h"

#define OK(call) assert_int_equal(call, 0)

static hiprtcProgram compile(const char *source, const char *expression, const char *flag, hiprtcResult expected)
{
    hipDeviceProp_t properties;
    hiprtcProgram program;
    char target[300];
    const char *flags[] = {target, flag};

    OK(hipGetDeviceProperties(&properties, 0));
    snprintf(target, sizeof(target), "--offload-arch=%s", properties.gcnArchName);
    OK(hiprtcCreateProgram(&program, source, "test.hip", 0, NULL, NULL));
    if (expression)
        OK(hiprtcAddNameExpression(program, expression));
    assert_int_equal(hiprtcCompileProgram(program, flag ? 2 : 1, flags), expected);
    return program;
}

static int run(const void *image, const char *name)
{
    hipModule_t module;
    hipFunction_t function;
    void *memory, *arguments[] = {&memory};
    int result = 0;

    OK(hipModuleLoadData(&module, image));
    OK(hipModuleGetFunction(&function, module, name));
    OK(hipMalloc(&memory, sizeof(result)));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
    OK(hipMemcpy(&result, memory, sizeof(result), hipMemcpyDeviceToHost));
    OK(hipFree(memory));
    OK(hipModuleUnload(module));
    return result;
}

static void a_template_compiles_and_runs(void **state)
{
    hiprtcProgram program =
        compile("template <int N> __global__ void store(int *out) { *out = N; }", "store<42>", NULL, HIPRTC_SUCCESS);
    const char *name;
    size_t size;

    (void)state;
    OK(hiprtcGetCodeSize(program, &size));
    char *code = malloc(size);
    OK(hiprtcGetCode(program, code));
    OK(hiprtcGetLoweredName(program, "store<42>", &name));
    assert_int_equal(run(code, name), 42);
    free(code);
    OK(hiprtcDestroyProgram(&program));
}

static void a_mistake_is_in_the_log(void **state)
{
    hiprtcProgram program =
        compile("__global__ void broken() { undeclared_name(); }", NULL, NULL, HIPRTC_ERROR_COMPILATION);
    int major = 0, minor = 0;
    size_t size;

    (void)state;
    OK(hiprtcGetProgramLogSize(program, &size));
    char *log = calloc(size + 1, 1);
    OK(hiprtcGetProgramLog(program, log));
    assert_non_null(strstr(log, "undeclared_name"));
    free(log);
    OK(hiprtcDestroyProgram(&program));
    assert_string_equal(hiprtcGetErrorString(HIPRTC_ERROR_COMPILATION), "HIPRTC_ERROR_COMPILATION");
    OK(hiprtcVersion(&major, &minor));
    assert_true(major > 0);
}

static void bitcode_links_and_runs(void **state)
{
    hiprtcLinkState link;
    size_t size;
    void *image;

    (void)state;
    if (!dlopen("libhiprtc.so.6", RTLD_LAZY | RTLD_NOLOAD)) {
        /* Debian 12's has no linker, and the call must say so. */
        assert_int_equal(hiprtcLinkCreate(0, NULL, NULL, &link), HIPRTC_ERROR_INTERNAL_ERROR);
        skip();
    }
    hiprtcProgram program =
        compile("extern \"C\" __global__ void store(int *out) { *out = 7; }", NULL, "-fgpu-rdc", HIPRTC_SUCCESS);
    OK(hiprtcGetBitcodeSize(program, &size));
    char *bitcode = malloc(size);
    OK(hiprtcGetBitcode(program, bitcode));
    OK(hiprtcLinkCreate(0, NULL, NULL, &link));
    assert_int_not_equal(hiprtcLinkAddFile(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, "/nonexistent", 0, NULL, NULL),
                         HIPRTC_SUCCESS);
    OK(hiprtcLinkAddData(link, HIPRTC_JIT_INPUT_LLVM_BITCODE, bitcode, size, "store.bc", 0, NULL, NULL));
    OK(hiprtcLinkComplete(link, &image, &(size_t){0}));
    assert_int_equal(run(image, "store"), 7);
    OK(hiprtcLinkDestroy(link));

    hipLinkState_t own = NULL;
    image = NULL;
    OK(hipLinkCreate(0, NULL, NULL, &own));
    assert_int_not_equal(hipLinkAddFile(own, hipJitInputLLVMBitcode, "/nonexistent", 0, NULL, NULL), hipSuccess);
    OK(hipLinkAddData(own, hipJitInputLLVMBitcode, bitcode, size, "store.bc", 0, NULL, NULL));
    OK(hipLinkComplete(own, &image, &size));
    assert_int_equal(run(image, "store"), 7);
    OK(hipLinkDestroy(own));
    assert_int_equal(hipLinkDestroy(NULL), hipErrorInvalidHandle);
    free(bitcode);
    OK(hiprtcDestroyProgram(&program));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_compiles_and_runs),
        cmocka_unit_test(a_mistake_is_in_the_log),
        cmocka_unit_test(bitcode_links_and_runs),
    };

    if (hiprtcVersion(&(int){0}, &(int){0}) != HIPRTC_SUCCESS)
        return 77;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
