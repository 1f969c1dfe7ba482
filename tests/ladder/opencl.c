/* The kernel of tiled.hip in OpenCL. PoCL compiles it for the host, where the virtual GPU interprets. clang unrolls
 * the inner loop for a GPU by itself. PoCL must be told to, or it cannot vectorize across the work-items.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

void multiply_by_pocl(const float *a, const float *b, float *c, int side);

static const char *source =
    "kernel void multiply(global const float *a, global const float *b, global float *c, int side) {"
    "    local float left[16][16], right[16][16];"
    "    int x = get_local_id(0), y = get_local_id(1);"
    "    int column = get_global_id(0), row = get_global_id(1);"
    "    float sum = 0;"
    "    for (int start = 0; start < side; start += 16) {"
    "        left[y][x] = a[row * side + start + x];"
    "        right[y][x] = b[(start + y) * side + column];"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "\n#pragma unroll\n"
    "        for (int k = 0; k < 16; k++)"
    "            sum += left[y][k] * right[k][x];"
    "        barrier(CLK_LOCAL_MEM_FENCE);"
    "    }"
    "    c[row * side + column] = sum;"
    "}";

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int status, const char *step)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "products: OpenCL gave %d for %s\n", status, step);
        exit(1);
    }
}

/* A failure of one of these calls leaves a null handle, which the next checked call refuses. */
static void set_up(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;

    check(clGetPlatformIDs(1, &platform, NULL), "the platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "the CPU");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "", NULL, NULL), "the build");
    kernel = clCreateKernel(program, "multiply", NULL);
}

void multiply_by_pocl(const float *a, const float *b, float *c, int side)
{
    const float *matrices[] = {a, b, c};
    size_t bytes = sizeof(float) * side * side;
    cl_mem buffers[3];

    if (!kernel)
        set_up();
    for (cl_uint i = 0; i < 3; i++) {
        buffers[i] = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, (void *)matrices[i], NULL);
        check(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]), "a matrix");
    }
    check(clSetKernelArg(kernel, 3, sizeof(side), &side), "the side");
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){side, side}, (size_t[]){16, 16}, 0, NULL, NULL),
          "the launch");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, c, 0, NULL, NULL), "the result");
    for (size_t i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
}
