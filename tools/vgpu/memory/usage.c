#include "memory/usage.h"

#include "base/descriptors.h"

#include <fcntl.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FILE_NAME "vgpu-usage"
#define SMALL_BAR_BYTES (UINT64_C(256) << 20)
/* What an APU's firmware sets aside as VRAM by default. Compute does not use it. */
#define CARVE_OUT_BYTES (UINT64_C(512) << 20)

/* One for each GPU, in order. */
struct record {
    uint64_t version;
    uint64_t vram_bytes;
    uint64_t used[DOMAIN_COUNT];
};

static _Atomic uint64_t own_counts[MAX_GPUS][DOMAIN_COUNT];
static struct kept_descriptor file;

static void write_record(const struct gpu *gpu)
{
    struct record record = {gpu->chip->version, gpu->settings->vram_bytes,
                            .used = {own_counts[gpu->index][DOMAIN_VRAM], own_counts[gpu->index][DOMAIN_GTT]}};
    if (pwrite(file.number, &record, sizeof(record), (off_t)(gpu->index * sizeof(record))) < 0)
        descriptor_close(&file);
}

void usage_add(const struct gpu *gpu, enum memory_domain domain, int64_t bytes)
{
    own_counts[gpu->index][chip_is_apu(gpu->chip) ? DOMAIN_GTT : domain] += bytes;
    if (descriptor_of(&file) >= 0) {
        write_record(gpu);
    } else if (descriptor_keep(&file, memfd_create(FILE_NAME, MFD_CLOEXEC))) {
        for (uint32_t i = 0; i < vgpu.settings.gpu_count && file.number; i++)
            write_record(&vgpu.gpus[i]);
    }
}

void usage_forget(void)
{
    descriptor_close(&file);
    for (size_t i = 0; i < MAX_GPUS; i++) {
        own_counts[i][DOMAIN_VRAM] = 0;
        own_counts[i][DOMAIN_GTT] = 0;
    }
}

static bool read_record(const char *path, const struct gpu *gpu, struct record *record)
{
    static const char wanted[] = "/memfd:" FILE_NAME " ";
    char name[sizeof(wanted)] = "";

    if (readlink(path, name, sizeof(name) - 1) < 0 || strcmp(name, wanted) != 0)
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t size = pread(descriptor, record, sizeof(*record), (off_t)(gpu->index * sizeof(*record)));
    close(descriptor);
    return size == sizeof(*record) && record->version == gpu->chip->version &&
           record->vram_bytes == gpu->settings->vram_bytes;
}

static uint64_t used_by(pid_t process, const struct gpu *gpu, enum memory_domain domain)
{
    char pattern[64];
    glob_t descriptors;
    struct record record;
    bool found = false;

    snprintf(pattern, sizeof(pattern), "/proc/%d/fd/*", (int)process);
    if (glob(pattern, GLOB_NOSORT, NULL, &descriptors) != 0)
        return 0;
    for (size_t i = 0; i < descriptors.gl_pathc && !found; i++)
        found = read_record(descriptors.gl_pathv[i], gpu, &record);
    globfree(&descriptors);
    return found ? record.used[domain] : 0;
}

static uint64_t used_in_session(const struct gpu *gpu, enum memory_domain domain)
{
    uint64_t used = own_counts[gpu->index][domain];
    pid_t session = getsid(0);
    glob_t processes;

    if (glob("/proc/[0-9]*", GLOB_NOSORT, NULL, &processes) != 0)
        return used;
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t process = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        if (process != vgpu.process && getsid(process) == session)
            used += used_by(process, gpu, domain);
    }
    globfree(&processes);
    return used;
}

/* How many GPUs this one's sysfs files cover. Those of a card's first partition describe the whole card. */
static uint32_t gpus_counted(const struct gpu *gpu)
{
    return gpu->settings->partition == 0 ? gpu->settings->partitions : 1;
}

static uint64_t used_on(const struct gpu *gpu, enum memory_domain domain, uint64_t total)
{
    uint64_t used = 0;
    for (uint32_t i = 0; i < gpus_counted(gpu); i++)
        used += used_in_session(gpu + i, domain);
    return minimum(used, total);
}

uint64_t usage_vram_total(const struct gpu *gpu)
{
    return chip_is_apu(gpu->chip) ? CARVE_OUT_BYTES : gpu->settings->vram_bytes * gpus_counted(gpu);
}

uint64_t usage_vram_used(const struct gpu *gpu)
{
    return used_on(gpu, DOMAIN_VRAM, usage_vram_total(gpu));
}

uint64_t usage_visible_total(const struct gpu *gpu)
{
    return minimum(usage_vram_total(gpu), gpu_has_small_bar(gpu) ? SMALL_BAR_BYTES : UINT64_MAX);
}

uint64_t usage_visible_used(const struct gpu *gpu)
{
    return gpu_has_small_bar(gpu) ? 0 : usage_vram_used(gpu);
}

uint64_t usage_gtt_total(const struct gpu *gpu)
{
    return chip_is_apu(gpu->chip) ? gpu->settings->vram_bytes : sysconf(_SC_PHYS_PAGES) / 2 * PAGE_BYTES;
}

uint64_t usage_gtt_used(const struct gpu *gpu)
{
    return used_on(gpu, DOMAIN_GTT, usage_gtt_total(gpu));
}
