// printf, against what the C library prints for the same calls.
#pragma once

#include "../fixture.hpp"

#include <stdio.h>
#include <unistd.h>

// Holds what the process writes to its standard output from construction until finish().
class Capture
{
  public:
    Capture() : file_(tmpfile()), original_(dup(STDOUT_FILENO))
    {
        fflush(stdout);
        if (!file_ || original_ < 0 || dup2(fileno(file_), STDOUT_FILENO) < 0)
            harness_call_failed("capture", "cannot redirect the standard output");
    }
    void finish(HostArray<char> &text)
    {
        CHECK(hipGetLastError());
        CHECK(hipDeviceSynchronize());
        fflush(stdout);
        dup2(original_, STDOUT_FILENO);
        close(original_);
        if (pread(fileno(file_), text.data(), text.size() - 1, 0) < 0)
            harness_call_failed("capture", "cannot read the output");
        fclose(file_);
    }

  private:
    FILE *file_;
    int original_;
};

// Runs `print` on both sides. It takes a number, so that the compiler cannot work the output out.
template <class Print> __global__ void print_on_gpu(int one)
{
    Print::print(one);
}

template <class Print> void expect_same_output()
{
    HostArray<char> actual(4096);
    HostArray<char> expected(actual.size());
    Capture on_cpu;
    Print::print(1);
    on_cpu.finish(expected);
    Capture on_gpu;
    print_on_gpu<Print><<<1, 1>>>(1);
    on_gpu.finish(actual);
    harness_expect_equal("output", actual.data(), expected.data(), actual.size(), 1);
}

struct Conversions {
    static __host__ __device__ void print(int one)
    {
        printf("plain, 100%%\n");
        printf("%d %i %u %x %#X %o %c|%5d|%-5d|%05d|%+d\n", -one, INT32_MIN, ~0U * one, 255U, 255U, 8U, 'A' + one, 42,
               42, -42, one);
        printf("%hd %hu %ld %llu %llx\n", static_cast<short>(-one), static_cast<unsigned short>(-one),
               -(1L << 40) * one, ~0ULL, 0x123456789abcdefULL);
        printf("%f %.2f %10.3e %g %G %a\n", 1.5F * one, 3.14159, 12345.678, 1e-10, 1e20, 0.75);
        printf("%s, %s|%p\n", "literal", one ? "chosen" : "other", reinterpret_cast<void *>(0x1234L * one));
    }
};

TEST_CASE(printf_conversions)
{
    expect_same_output<Conversions>();
}

struct LongText {
    static __host__ __device__ void print(int one)
    {
        char text[200];
        for (int i = 0; i < 200; i++)
            text[i] = static_cast<char>('a' + (i * one % 26));
        const int lengths[] = {199, 112, 111, 56, 55, 8, 7, 0};
        for (int length : lengths) {
            text[length] = '\0';
            printf("[%s] is %d long, and this format is longer than the 56 bytes of a hostcall\n", text, length);
        }
    }
};

TEST_CASE(printf_long_text)
{
    expect_same_output<LongText>();
}

// AMD's runtime takes the printed length of a string for its size, and so misreads the arguments after these. CUDA
// prints some of them as they stand.
#ifdef __HIP_PLATFORM_AMD__
struct Widths {
    static __host__ __device__ void print(int one)
    {
        printf("%20s|%-20s|%.3s|%d\n", "right", "left", "cut short after three", one);
        printf("%*d|%*d|%.*f|%*.*f|\n", 6 * one, 1, -6 * one, 2, 2, 1.0 / 3, 9, 4, 2.0 / 3);
    }
};

TEST_CASE(libhip_printf_widths)
{
    expect_same_output<Widths>();
}
#endif

__global__ void print_from_some_threads(unsigned first)
{
    unsigned thread = first + global_index();
    if (thread % 3 == 0)
        printf("%u %s\n", thread,
               thread % 2 != 0 ? "odd, which takes more than one piece of a message to say" : "even");
}

// Lines come in any order, but each one whole and once.
TEST_CASE(printf_many_threads)
{
    constexpr unsigned threads = 200;
    HostArray<char> text(16384);
    HostArray<int> seen(2 * threads);
    HostArray<int> expected(seen.size());
    hipStream_t streams[2];
    Capture capture;
    for (unsigned i = 0; i < 2; i++) {
        CHECK(hipStreamCreate(&streams[i]));
        print_from_some_threads<<<2, threads / 2, 0, streams[i]>>>(i * threads);
    }
    capture.finish(text);
    for (char *line = strtok(text.data(), "\n"); line; line = strtok(nullptr, "\n")) {
        char *rest = nullptr;
        size_t thread = strtoul(line, &rest, 10) % seen.size();
        const char *words = thread % 2 != 0 ? " odd, which takes more than one piece of a message to say" : " even";
        seen[thread] += strcmp(rest, words) == 0 ? 1 : 100;
    }
    for (size_t i = 0; i < expected.size(); i += 3)
        expected[i] = 1;
    harness_expect_equal("lines", seen.data(), expected.data(), seen.size(), sizeof(int));
    for (hipStream_t stream : streams)
        CHECK(hipStreamDestroy(stream));
}
