// Renders a Julia set with one thread for each pixel, checks it against the CPU and writes it as a PNG file.
// The arithmetic is fixed-point, so every GPU gives the same picture to the bit.
#include "check.h"
#include "png.h"

#include <errno.h>
#include <hip/hip_runtime.h>
#include <string.h>

constexpr int width = 640;
constexpr int height = 400;
constexpr int fraction_bits = 24;
constexpr int one = 1 << fraction_bits;
constexpr int most_steps = 160;

struct Pixel {
    unsigned char red, green, blue;
};

__host__ __device__ inline int multiply(int left, int right)
{
    return static_cast<int>((static_cast<long long>(left) * right) >> fraction_bits);
}

// Rises from 0 to 255 and falls again as `phase` goes through 512.
__host__ __device__ inline unsigned char triangle(int phase)
{
    phase %= 512;
    return phase < 256 ? phase : 511 - phase;
}

__host__ __device__ inline Pixel shade(int column, int row)
{
    constexpr int pixel_size = one / 200;
    int x = (column - (width / 2)) * pixel_size;
    int y = ((height / 2) - row) * pixel_size;
    for (int step = 0; step < most_steps; step++) {
        int x_squared = multiply(x, x);
        int y_squared = multiply(y, y);
        if (x_squared + y_squared > 4 * one)
            return {triangle(step * 3), triangle(step * 5), triangle(40 + (step * 9))};
        y = (2 * multiply(x, y)) + (one / 1000 * 156);
        x = x_squared - y_squared - (one / 1000 * 800);
    }
    return {255, 240, 200};
}

__global__ void render(Pixel *picture)
{
    int column = (blockIdx.x * blockDim.x) + threadIdx.x;
    int row = (blockIdx.y * blockDim.y) + threadIdx.y;
    if (column < width && row < height)
        picture[(row * width) + column] = shade(column, row);
}

static Pixel from_gpu[height][width];
static Pixel from_cpu[height][width];

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fprintf(stderr, "usage: %s PICTURE.png\n", argv[0]);
        return 2;
    }

    hipDeviceProp_t device;
    CHECK(hipGetDeviceProperties(&device, 0));
    printf("Rendering %d x %d pixels on %s.\n", width, height, device.name[0] ? device.name : device.gcnArchName);

    Pixel *picture = nullptr;
    CHECK(hipMalloc(&picture, sizeof(from_gpu)));
    render<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(picture);
    CHECK(hipGetLastError());

    // A launch does not wait, so the CPU renders its own picture meanwhile.
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++)
            from_cpu[row][column] = shade(column, row);
    }

    CHECK(hipMemcpy(from_gpu, picture, sizeof(from_gpu), hipMemcpyDeviceToHost));
    CHECK(hipFree(picture));
    if (!png_write(argv[1], from_gpu, width, height)) {
        fprintf(stderr, "cannot write %s: %s\n", argv[1], strerror(errno));
        return EXIT_FAILURE;
    }
    printf("Wrote %s.\n", argv[1]);
    return check_result(from_gpu, from_cpu, sizeof(from_gpu));
}
