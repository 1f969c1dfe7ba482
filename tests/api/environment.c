/* Environment variables, each tried in a process of its own, and the profiler calls that bracket tracing. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels.h"
#include "suite.h"

enum {
    MAX_DEVICES = 16,
    BUS_ID_BYTES = 16,
    MASK_WORDS = 32
};

struct device_list {
    int count;
    char bus_ids[MAX_DEVICES][BUS_ID_BYTES];
};

static struct device_list list_devices(void)
{
    struct device_list list = {0};
    hipError_t result = hipGetDeviceCount(&list.count);
    FAILS(result, list.count ? hipSuccess : hipErrorNoDevice);
    for (int i = 0; i < list.count && i < MAX_DEVICES; i++)
        OK(hipDeviceGetPCIBusId(list.bus_ids[i], BUS_ID_BYTES, i));
    return list;
}

CHILD(report_devices)
{
    struct device_list list = list_devices();
    parent_send(&list, sizeof(list));
}

/* `expected` holds this process's device numbers as digits. Gives what the child printed. */
static const char *check_visible(const char *variable, const char *other, const char *expected)
{
    struct device_list all = list_devices();
    struct device_list seen;
    struct child *child = child_start("report_devices", variable, other, NULL);
    child_receive(child, &seen, sizeof(seen));
    const char *output = child_finish(child);

    char order[MAX_DEVICES + 1] = "";
    for (int i = 0; i < seen.count && i < MAX_DEVICES; i++)
        for (int j = 0; j < all.count && j < MAX_DEVICES; j++)
            if (strcmp(seen.bus_ids[i], all.bus_ids[j]) == 0)
                order[i] = (char)('0' + j);
    check_text(__FILE__, __LINE__, variable, order, expected);
    return output;
}

static void require_unfiltered_devices(void)
{
    if (getenv("HIP_VISIBLE_DEVICES") || getenv("CUDA_VISIBLE_DEVICES"))
        case_skip("the devices are already filtered");
}

CASE(visible_devices_are_chosen_and_ordered, "hipGetDeviceCount hipDeviceGetPCIBusId", TWO_GPUS | AMD_ONLY)
{
    require_unfiltered_devices();
    check_visible("HIP_VISIBLE_DEVICES=1,0", NULL, "10");
    check_visible("CUDA_VISIBLE_DEVICES=1", NULL, "1");
}

CASE(visible_devices_are_read_as_people_type_them, "hipGetDeviceCount", TWO_GPUS | LIBHIP_ONLY)
{
    hipUUID uuid;
    char variable[64];
    require_unfiltered_devices();
    OK(hipDeviceGetUuid(&uuid, 1));
    snprintf(variable, sizeof(variable), "HIP_VISIBLE_DEVICES=GPU-%.16s,0", uuid.bytes);
    check_visible(variable, NULL, "10");
    check_visible("HIP_VISIBLE_DEVICES= 1 , 0 ", NULL, "10");
    check_visible("HIP_VISIBLE_DEVICES=1", "CUDA_VISIBLE_DEVICES=0", "1");

    /* As in CUDA, the list ends at the first entry that names no device. */
    check_visible("HIP_VISIBLE_DEVICES=1,99,0", NULL, "1");
    const char *output = check_visible("HIP_VISIBLE_DEVICES=0,second", NULL, "0");
    CHECK(strstr(output, "HIP_VISIBLE_DEVICES") && strstr(output, "second"));
}

CHILD(find_no_device)
{
    int count = -1;
    void *memory = NULL;
    hipStream_t stream = NULL;
    FAILS(hipGetDeviceCount(&count), hipErrorNoDevice);
    FAILS(hipMalloc(&memory, 64), hipErrorNoDevice);
    FAILS(hipStreamCreate(&stream), hipErrorNoDevice);
    FAILS(launch_fill(NULL, NULL, 0, 1), hipErrorNoDevice);
    CHECK(on_nvidia() || count == 0);
    CHECK_TEXT(hipGetErrorName(hipErrorNoDevice), "hipErrorNoDevice");
}

CASE(with_every_device_hidden_calls_say_so, "hipGetDeviceCount", ANYWHERE)
{
    const char *variable = on_nvidia() ? "CUDA_VISIBLE_DEVICES=-1" : "HIP_VISIBLE_DEVICES=-1";
    const char *output = child_finish(child_start("find_no_device", variable, NULL));
    CHECK(!on_libhip() || strstr(output, "HIP_VISIBLE_DEVICES"));
}

CASE(an_empty_list_hides_every_device, "hipGetDeviceCount", ANYWHERE)
{
    check_visible(on_nvidia() ? "CUDA_VISIBLE_DEVICES=" : "HIP_VISIBLE_DEVICES=", NULL, "");
}

CHILD(find_no_driver)
{
    bool has_driver = access("/dev/kfd", F_OK) == 0;
    parent_send(&has_driver, sizeof(has_driver));
    if (!has_driver)
        child_find_no_device();
}

CASE(with_no_gpu_calls_say_why_and_name_hip_run, "hipGetDeviceCount hipInit", LIBHIP_ONLY)
{
    bool has_driver = false;
    struct child *child = child_start("find_no_driver", "LD_PRELOAD=", NULL);
    child_receive(child, &has_driver, sizeof(has_driver));
    const char *output = child_finish(child);
    if (has_driver)
        case_skip("this machine has an AMD GPU");
    CHECK(strstr(output, "/dev/kfd") && strstr(output, "hip-run"));
}

CHILD(launch_and_look)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    uint32_t *memory = device_buffer(sizeof(uint32_t));
    for (uint32_t round = 1; round <= 20; round++) {
        OK(launch_fill(stream, words, round, 1));
        CHECK_EQUAL(words[0], round);
        SUCCEEDS(hipStreamQuery(stream));
        if (on_libhip()) {
            OK(hipMemsetAsync(memory, (int)round, 1, stream));
            OK(hipMemcpyAsync(words + 1, memory, sizeof(uint32_t), hipMemcpyDeviceToHost, stream));
            CHECK_EQUAL(words[1], round);
        }
    }
}

CASE(launch_blocking_makes_launches_wait, "hipLaunchKernel", ANYWHERE)
{
    child_finish(
        child_start("launch_and_look", on_nvidia() ? "CUDA_LAUNCH_BLOCKING=1" : "HIP_LAUNCH_BLOCKING=1", NULL));
}

static bool may_go_on;

/* Ends at once when the call behind it has returned, and otherwise after long enough for that call to return. */
static void set_after_a_pause(void *flag)
{
    for (int i = 0; i < 1000 && !__atomic_load_n(&may_go_on, __ATOMIC_ACQUIRE); i++)
        usleep(1000);
    __atomic_store_n((uint32_t *)flag, 1, __ATOMIC_RELEASE);
}

/* Tells the parent, for a launch and for a fill, whether it waited for the stream's earlier work. */
CHILD(report_waits)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *flag = pinned_buffer(sizeof(*flag));
    uint32_t *word = device_buffer(sizeof(*word));
    char waits[3] = "";
    OK(hipDeviceSynchronize());
    for (uint32_t is_fill = 0; is_fill < 2; is_fill++) {
        OK(hipLaunchHostFunc(stream, set_after_a_pause, flag));
        OK(is_fill ? hipMemsetAsync(word, 1, sizeof(*word), stream) : launch_fill(stream, word, 1, 1));
        waits[is_fill] = __atomic_load_n(flag, __ATOMIC_ACQUIRE) ? 'y' : 'n';
        __atomic_store_n(&may_go_on, true, __ATOMIC_RELEASE);
        OK(hipStreamSynchronize(stream));
        __atomic_store_n(&may_go_on, false, __ATOMIC_RELEASE);
        *flag = 0;
    }
    parent_send(waits, sizeof(waits));
}

static void check_waits(const char *variable, const char *expected)
{
    char waits[3];
    struct child *child = child_start("report_waits", variable, NULL);
    child_receive(child, waits, sizeof(waits));
    child_finish(child);
    check_text(__FILE__, __LINE__, variable, waits, expected);
}

CASE(serializing_makes_launches_or_copies_wait, "hipLaunchKernel hipMemsetAsync", LIBHIP_ONLY)
{
    check_waits("AMD_SERIALIZE_KERNEL=1", "yn");
    check_waits("AMD_SERIALIZE_COPY=1", "ny");
    check_waits("AMD_SERIALIZE_COPY=2", "ny");
    child_finish(child_start("launch_and_look", "AMD_SERIALIZE_KERNEL=3", "AMD_SERIALIZE_COPY=3", NULL));
}

CHILD(report_multiprocessors)
{
    uint32_t answers[1 + MASK_WORDS] = {(uint32_t)device_attribute(hipDeviceAttributeMultiprocessorCount)};
    uint32_t *word = device_buffer(sizeof(*word));
    OK(hipExtStreamGetCUMask(NULL, MASK_WORDS, answers + 1));
    OK(launch_fill(NULL, word, 3, 1));
    CHECK_EQUAL(device_word(word), 3);
    parent_send(answers, 2 * sizeof(uint32_t));
}

/* Gives what the child printed. */
static const char *check_multiprocessors(const char *variable, uint32_t count, uint32_t first_word)
{
    uint32_t answers[2];
    struct child *child = child_start("report_multiprocessors", variable, NULL);
    child_receive(child, answers, sizeof(answers));
    CHECK_EQUAL(answers[0], count);
    CHECK_EQUAL(answers[1], first_word);
    return child_finish(child);
}

CASE(global_mask_limits_the_multiprocessors, "hipExtStreamGetCUMask", LIBHIP_ONLY)
{
    uint32_t all = (uint32_t)device_attribute(hipDeviceAttributeMultiprocessorCount);
    uint32_t first_word = all < 32 ? (1U << all) - 1 : UINT32_MAX;
    if (all < 2)
        case_skip("the device has one multiprocessor");
    check_multiprocessors("ROC_GLOBAL_CU_MASK=0x2", 1, 2);
    check_multiprocessors("ROC_GLOBAL_CU_MASK= 0000000003 ", 2, 3);
    check_multiprocessors("ROC_GLOBAL_CU_MASK=0", all, first_word);
    CHECK(strstr(check_multiprocessors("ROC_GLOBAL_CU_MASK=0-7", all, first_word), "hexadecimal"));
}

CHILD(allocate_once)
{
    void *memory = NULL;
    OK(hipMalloc(&memory, 12345));
    OK(hipFree(memory));
    REFUSED(hipSetDevice(99));
}

CASE(by_default_only_failures_are_printed, "hipInit", LIBHIP_ONLY)
{
    const char *output = child_finish(child_start("allocate_once", "LIBHIP_LOG=off", NULL));
    CHECK(!strstr(output, "libhip:"));
}

CASE(print_env_lists_the_settings, "hipInit", LIBHIP_ONLY)
{
    const char *output =
        child_finish(child_start("allocate_once", "HIP_PRINT_ENV=1", "HIP_LAUNCH_BLOCKING= On ", NULL));
    CHECK(strstr(output, "HIP_LAUNCH_BLOCKING=1") && strstr(output, "HIP_TRACE_API=0"));
    CHECK(strstr(output, "_VISIBLE_DEVICES"));
}

CASE(a_value_that_makes_no_sense_is_named, "hipInit", LIBHIP_ONLY)
{
    const char *output = child_finish(child_start("allocate_once", "HIP_TRACE_API=perhaps", NULL));
    CHECK(strstr(output, "HIP_TRACE_API") && strstr(output, "perhaps"));
    CHECK(!strstr(output, "hipMalloc"));
}

static bool has_line_with(const char *output, const char *first, const char *second, const char *third)
{
    for (const char *line = output; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        size_t length = strcspn(line, "\n");
        if (memmem(line, length, first, strlen(first)) && memmem(line, length, second, strlen(second)) &&
            memmem(line, length, third, strlen(third)))
            return true;
    }
    return false;
}

CASE(trace_shows_calls_arguments_and_results, "hipMalloc", LIBHIP_ONLY)
{
    const char *output = child_finish(child_start("allocate_once", "HIP_TRACE_API=1", NULL));
    CHECK(has_line_with(output, "hipMalloc", "12345", "hipSuccess"));
    CHECK(has_line_with(output, "hipSetDevice", "99", "hipErrorInvalidDevice"));
}

static void count_call(void *calls)
{
    ++*(size_t *)calls;
}

CHILD(run_host_functions)
{
    const size_t warm_up = 10, rounds = 200;
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    size_t calls = 0, heap = 0;
    for (size_t round = 0; round < warm_up + rounds; round++) {
        if (round == warm_up)
            heap = mallinfo2().uordblks;
        OK(hipLaunchHostFunc(stream, count_call, &calls));
        OK(hipStreamSynchronize(stream));
    }
    CHECK_EQUAL(calls, warm_up + rounds);
    /* A signal takes over 128 bytes. */
    CHECK(mallinfo2().uordblks < heap + 64 * rounds);
}

CASE(host_functions_leak_nothing_without_interrupts, "hipLaunchHostFunc", LIBHIP_ONLY)
{
    child_finish(child_start("run_host_functions", "HSA_ENABLE_INTERRUPT=0", NULL));
}

CHILD(allocate_round_the_profiler)
{
    void *memory = NULL;
    OK(hipProfilerStop());
    OK(hipMalloc(&memory, 111111));
    OK(hipProfilerStart());
    OK(hipMalloc(&memory, 222222));
    OK(hipProfilerStop());
    OK(hipMalloc(&memory, 333333));
}

CASE(profiler_calls_bracket_the_trace, "hipProfilerStart hipProfilerStop", LIBHIP_ONLY)
{
    const char *output = child_finish(child_start("allocate_round_the_profiler", "HIP_TRACE_API=1", NULL));
    CHECK(has_line_with(output, "hipMalloc", "=222222", "hipSuccess"));
    CHECK(!has_line_with(output, "hipMalloc", "=111111", "") && !has_line_with(output, "hipMalloc", "=333333", ""));
}

CASE(profiler_calls_succeed, "hipProfilerStart hipProfilerStop", ANYWHERE)
{
    SUCCEEDS(hipProfilerStart());
    SUCCEEDS(hipProfilerStop());
}
