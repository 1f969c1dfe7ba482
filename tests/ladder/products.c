/*
 * products tiled|pocl|blas: times a square matrix product on the GPU and on the host, and compares the results. For
 * each it prints the least seconds of some rounds, on the clock and on the process's CPUs.
 */
#define __HIP_PLATFORM_AMD__
#include <cblas.h>
#include <hip/hip_runtime_api.h>
#include <math.h>
#include <rocblas/rocblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ROUNDS 5
#define MUST(call) must((call) == 0, #call)

typedef void product(const float *a, const float *b, float *c, int side);
product multiply_tiled, multiply_by_pocl;

static void must(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "products: failed: %s\n", what);
        exit(1);
    }
}

static void multiply_by_loop(const float *a, const float *b, float *c, int side)
{
    for (int i = 0; i < side; i++) {
        for (int j = 0; j < side; j++) {
            float sum = 0;
            for (int k = 0; k < side; k++)
                sum += a[i * side + k] * b[k * side + j];
            c[i * side + j] = sum;
        }
    }
}

static void multiply_by_openblas(const float *a, const float *b, float *c, int side)
{
    cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, side, side, side, 1, a, side, b, side, 0, c, side);
}

static void multiply_by_rocblas(const float *a, const float *b, float *c, int side)
{
    static rocblas_handle handle;
    const float one = 1, zero = 0;
    if (!handle)
        MUST(rocblas_create_handle(&handle));
    MUST(rocblas_sgemm(handle, rocblas_operation_none, rocblas_operation_none, side, side, side, &one, a, side, b, side,
                       &zero, c, side));
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void time_product(product *multiply, float *const matrices[3], int side)
{
    double least_clock = INFINITY, least_cpu = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double clock = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        multiply(matrices[0], matrices[1], matrices[2], side);
        MUST(hipDeviceSynchronize());
        least_clock = fmin(least_clock, seconds_on(CLOCK_MONOTONIC) - clock);
        least_cpu = fmin(least_cpu, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    }
    printf("%f %f\n", least_clock, least_cpu);
}

int main(int argc, char **argv)
{
    bool pocl = argc == 2 && strcmp(argv[1], "pocl") == 0;
    bool tiled = pocl || (argc == 2 && strcmp(argv[1], "tiled") == 0);
    must(tiled || (argc == 2 && strcmp(argv[1], "blas") == 0), "expected tiled, pocl or blas");
    int side = tiled ? 512 : 1024;
    size_t bytes = sizeof(float) * side * side;
    float *host[3], *device[3];

    /* Small integers make every order of summing exact. */
    for (int i = 0; i < 3; i++) {
        MUST(!(host[i] = malloc(bytes)));
        for (int j = 0; j < side * side; j++)
            host[i][j] = lrand48() % 17 - 8;
        MUST(hipMalloc((void **)&device[i], bytes));
        MUST(hipMemcpy(device[i], host[i], bytes, hipMemcpyHostToDevice));
    }
    time_product(tiled ? multiply_tiled : multiply_by_rocblas, device, side);
    time_product(pocl ? multiply_by_pocl : tiled ? multiply_by_loop : multiply_by_openblas, host, side);
    MUST(hipMemcpy(host[0], device[2], bytes, hipMemcpyDeviceToHost));
    for (int j = 0; j < side * side; j++)
        must(host[0][j] == host[2][j], "the GPU's product equals the host's");
    return 0;
}
