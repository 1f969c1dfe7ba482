/* The driver, as libhsakmt and libc see it: settings, topology, memory, events and fork. */
#include "scenario.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <hsakmt.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define GET_VERSION _IOR('K', 1, uint64_t)
#define GPU_NODE 1

static HsaSystemProperties open_driver(void)
{
    HsaSystemProperties system;
    MUST(hsaKmtOpenKFD());
    MUST(hsaKmtAcquireSystemProperties(&system));
    return system;
}

static void just_open(int variant)
{
    (void)variant;
    REQUIRE(open("/dev/kfd", O_RDWR) >= 0);
}

static void other_files_are_left_alone(int variant)
{
    struct stat status;
    int count = 0;

    (void)variant;
    REQUIRE(stat("/dev/null", &status) == 0 && S_ISCHR(status.st_mode));
    REQUIRE(ioctl(open("/dev/null", O_RDONLY), GET_VERSION, &status) == -1 && errno == ENOTTY);
    REQUIRE(fstat(-1, &status) == -1 && errno == EBADF);
    DIR *directory = opendir("/proc/self");
    while (directory && readdir(directory))
        count++;
    REQUIRE(count > 2 && closedir(directory) == 0);
}

static void topology_follows_the_settings(int variant)
{
    HsaNodeProperties node;
    HsaMemoryProperties banks[8];
    uint32_t previous_location = 0;

    (void)variant;
    REQUIRE(open_driver().NumNodes == 4);
    for (uint32_t i = 1; i < 4; i++) {
        MUST(hsaKmtGetNodeProperties(i, &node));
        REQUIRE(node.EngineId.ui32.Major == 10 && node.EngineId.ui32.Minor == 3 && node.WaveFrontSize == 32);
        REQUIRE(node.NumFComputeCores / node.NumSIMDPerCU == 12 && node.NumSdmaEngines == 0);
        REQUIRE(node.LocationId > previous_location);
        previous_location = node.LocationId;
        MUST(hsaKmtGetNodeMemoryProperties(i, COUNT_OF(banks), banks));
        REQUIRE(banks[0].HeapType == HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE && banks[0].SizeInBytes == 16 * GIB);
    }
    REQUIRE(access("/sys/class/kfd/kfd/topology/nodes/3/properties", R_OK) == 0);
    REQUIRE(!opendir("/sys/class/kfd/kfd/topology/nodes/4") && errno == ENOENT);
}

static HSAKMT_STATUS allocate_vram(uint64_t size, void **memory)
{
    HsaMemFlags flags = {.ui32 = {.NonPaged = 1, .HostAccess = 1, .CoarseGrain = 1}};
    *memory = NULL;
    return hsaKmtAllocMemory(GPU_NODE, size, flags, memory);
}

static void vram_runs_out(int variant)
{
    void *first = NULL;
    void *second = NULL;

    (void)variant;
    open_driver();
    MUST(allocate_vram(48 * MIB, &first));
    REQUIRE(allocate_vram(32 * MIB, &second) == HSAKMT_STATUS_NO_MEMORY);
    MUST(hsaKmtFreeMemory(first, 48 * MIB));
    MUST(allocate_vram(32 * MIB, &second));
}

static HSAKMT_STATUS create_event(HsaEvent **event)
{
    return hsaKmtCreateEvent(&(HsaEventDescriptor){.EventType = HSA_EVENTTYPE_SIGNAL}, false, false, event);
}

static void *set_later(void *event)
{
    sleep_milliseconds(20);
    MUST(hsaKmtSetEvent(event));
    return NULL;
}

static void events_wake_waiters(int variant)
{
    HsaEvent *events[2];
    pthread_t setter;

    (void)variant;
    open_driver();
    MUST(create_event(&events[0]));
    MUST(create_event(&events[1]));
    double start = seconds_now();
    REQUIRE(hsaKmtWaitOnEvent(events[0], 30) == HSAKMT_STATUS_WAIT_TIMEOUT && seconds_now() - start >= 0.03);

    /* An event that nobody was waiting for stays set, for one wait. */
    MUST(hsaKmtSetEvent(events[0]));
    MUST(hsaKmtWaitOnMultipleEvents(events, 2, false, 0));
    REQUIRE(hsaKmtWaitOnEvent(events[0], 0) == HSAKMT_STATUS_WAIT_TIMEOUT);
    MUST(hsaKmtSetEvent(events[0]));
    MUST(hsaKmtResetEvent(events[0]));
    REQUIRE(hsaKmtWaitOnEvent(events[0], 0) == HSAKMT_STATUS_WAIT_TIMEOUT);

    MUST(hsaKmtSetEvent(events[0]));
    start = seconds_now();
    MUST(pthread_create(&setter, NULL, set_later, events[1]));
    MUST(hsaKmtWaitOnMultipleEvents(events, 2, true, HSA_EVENTTIMEOUT_INFINITE));
    REQUIRE(seconds_now() - start >= 0.02);
    MUST(pthread_join(setter, NULL));
}

static void events_run_out(int expected)
{
    HsaEvent *event = NULL;
    HsaEvent *last = NULL;
    int count = 0;

    open_driver();
    for (; create_event(&event) == HSAKMT_STATUS_SUCCESS; count++)
        last = event;
    REQUIRE(count == expected);
    MUST(hsaKmtDestroyEvent(last));
    MUST(create_event(&event));
}

static void waits_end_for_nothing(int expected)
{
    HsaEvent *event = NULL;
    bool woke = false;

    open_driver();
    MUST(create_event(&event));
    for (int i = 0; i < 60 && !woke; i++)
        woke = hsaKmtWaitOnEvent(event, 1) == HSAKMT_STATUS_SUCCESS;
    REQUIRE(woke == expected);
}

static void one_ioctl_fails(int failing)
{
    int driver = open("/dev/kfd", O_RDWR);
    for (int call = 1; call <= 4; call++) {
        uint32_t version[2] = {0};
        int result = ioctl(driver, GET_VERSION, version);
        REQUIRE(call == failing ? result == -1 && errno == ENOMEM : result == 0 && version[1] == 15);
    }
}

static void second_event_fails(int variant)
{
    HsaEvent *event = NULL;

    (void)variant;
    open_driver();
    MUST(create_event(&event));
    REQUIRE(create_event(&event) != HSAKMT_STATUS_SUCCESS);
    MUST(create_event(&event));
}

enum in_child {
    USES_THE_DESCRIPTOR,
    USES_THE_MEMORY,
    STARTS_AFRESH,
};

static void forked_child(int action)
{
    uint32_t version[2];
    void *memory = NULL;
    int driver = open("/dev/kfd", O_RDWR);

    open_driver();
    MUST(allocate_vram(48 * MIB, &memory));
    *(volatile uint32_t *)memory = 1;
    pid_t child = fork();
    if (child == 0) {
        if (action == USES_THE_MEMORY)
            *(volatile uint32_t *)memory = 2;
        if (action == STARTS_AFRESH) {
            open_driver();
            MUST(allocate_vram(48 * MIB, &memory));
        }
        REQUIRE(ioctl(driver, GET_VERSION, version) == -1 && errno == EBADF);
        exit(PASSES);
    }
    REQUIRE(status_of(child) == (action == USES_THE_MEMORY ? SEGMENTATION_FAULT : PASSES));
    REQUIRE(ioctl(driver, GET_VERSION, version) == 0 && *(volatile uint32_t *)memory == 1);
}

#define REFUSES(name, value, expected)                                                                                 \
    {"refuses " name "=" value, name "=" value, just_open, 0, BAD_SETTING, name "*" value "*" expected}

/* clang-format off */
static const struct scenario scenarios[] = {
    {"other files are left alone, and start nothing", "VGPU_ARCH=none", other_files_are_left_alone, 0, PASSES, NULL},
    {"settings as people type them",
     "VGPU_ARCH= GFX1030 ;VGPU_GPUS=3 ;VGPU_CUS=0xc;VGPU_VRAM=16 GiB;VGPU_PROFILE=Small-BAR, no-sdma;VGPU_STRICT=Yes;VGPU_SEED=",
     topology_follows_the_settings, 0, PASSES, NULL},
    REFUSES("VGPU_ARCH", "gfx999", "one of gfx90a, *gfx1201*--arch"),
    REFUSES("VGPU_ARCH", "gfx90a,gfx999", "one of gfx90a, *"),
    REFUSES("VGPU_PROFILE", "cpx", "several dies"),
    {"refuses more GPUs than targets", "VGPU_ARCH=gfx90a,gfx1030;VGPU_GPUS=3", just_open, 0, BAD_SETTING, "VGPU_GPUS*as many"},
    {"refuses too many partitions", "VGPU_ARCH=gfx942;VGPU_EXECUTE=0;VGPU_GPUS=2;VGPU_PROFILE=cpx", just_open, 0, BAD_SETTING, "at most 8"},
    REFUSES("VGPU_GPUS", "0", "from 1 to 8"),
    REFUSES("VGPU_GPUS", "9", "from 1 to 8"),
    REFUSES("VGPU_GPUS", "2x", "whole number"),
    REFUSES("VGPU_SEED", "-1", "whole number"),
    REFUSES("VGPU_SEED", "18446744073709551616", "whole number"),
    REFUSES("VGPU_VRAM", "8", "such as 8G"),
    REFUSES("VGPU_VRAM", "99999999999999G", "such as 8G"),
    REFUSES("VGPU_PROFILE", "xgmi,tiny", "small-bar*--profile"),
    REFUSES("VGPU_STRICT", "maybe", "0 or 1"),
    REFUSES("VGPU_WAIVE", "27", "from 1 to 26"),
    REFUSES("VGPU_KFD_VERSION", "2.0", "1.9 to 1.15"),
    REFUSES("VGPU_FAIL_IOCTL", "CREATE_QUEUE", "NAME:N"),
    REFUSES("VGPU_LOG", "/nonexistent/log", "cannot be opened"),
    {"refuses an unknown ioctl", "VGPU_FAIL_IOCTL=CREATE:1", just_open, 0, BAD_SETTING, "VGPU_FAIL_IOCTL*CREATE"},
    {"refuses half a pair of CUs", "VGPU_ARCH=gfx1030;VGPU_CUS=3", just_open, 0, BAD_SETTING, "VGPU_CUS*even"},
    {"VRAM runs out", "VGPU_VRAM=64M", vram_runs_out, 0, PASSES, NULL},
    {"events wake waiters", "", events_wake_waiters, 0, PASSES, NULL},
    {"16 events run out", "", events_run_out, 4095, PASSES, NULL},
    {"16 they run out sooner", "VGPU_MAX_EVENTS=32", events_run_out, 31, PASSES, NULL},
    {"16 waits time out", "", waits_end_for_nothing, false, PASSES, NULL},
    {"16 waits end for nothing", "VGPU_STRICT=1", waits_end_for_nothing, true, PASSES, NULL},
    {"24 the third ioctl fails", "VGPU_FAIL_IOCTL=3", one_ioctl_fails, 3, PASSES, "failing ioctl 3, GET_VERSION"},
    {"24 the second of a kind fails", "VGPU_FAIL_IOCTL=create_event:2", second_event_fails, 0, PASSES, "CREATE_EVENT"},
    {"25 a child cannot use the descriptor", "", forked_child, USES_THE_DESCRIPTOR, PASSES, NULL},
    {"25 a child cannot use the memory", "", forked_child, USES_THE_MEMORY, PASSES, NULL},
    {"25 a child can start afresh", "VGPU_VRAM=64M", forked_child, STARTS_AFRESH, PASSES, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
