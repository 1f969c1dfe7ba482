#include "hsa_backend/driver_monitor.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct monitor_request {
    uint32_t gpu, descriptor;
};

#define OPEN_MONITOR _IOWR('K', 0x1f, struct monitor_request)

int monitor_open(int driver, uint32_t gpu, enum monitor_event event)
{
    const uint64_t wanted = UINT64_C(1) << (event - 1);
    struct monitor_request request = {.gpu = gpu};
    if (ioctl(driver, OPEN_MONITOR, &request) != 0)
        return -1;
    int monitor = (int)request.descriptor;
    if (fcntl(monitor, F_SETFD, FD_CLOEXEC) == 0 && write(monitor, &wanted, sizeof(wanted)) == sizeof(wanted))
        return monitor;
    close(monitor);
    return -1;
}

void monitor_close(int monitor)
{
    if (monitor >= 0)
        close(monitor);
}

static bool has_line(const struct monitor_lines *lines, uint64_t hash)
{
    for (unsigned i = 0; i < lines->count; i++)
        if (lines->hashes[i] == hash)
            return true;
    return false;
}

static void add_line(struct monitor_lines *lines, uint64_t hash)
{
    if (has_line(lines, hash))
        return;
    if (lines->count < MONITOR_MAX_LINES)
        lines->hashes[lines->count++] = hash;
    else
        lines->incomplete = true;
}

bool monitor_read(int monitor, struct monitor_lines *lines)
{
    const uint64_t fnv_prime = UINT64_C(0x100000001b3);
    uint64_t hash = 0;
    bool any = false;
    unsigned char bytes[256];

    /* The driver adds whole lines only, but an older one gives out no more than 8 bytes at a time. */
    for (ssize_t count; monitor >= 0 && (count = read(monitor, bytes, sizeof(bytes))) > 0; any = true) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\n')
                add_line(lines, hash);
            hash = bytes[i] == '\n' ? 0 : (hash ^ bytes[i]) * fnv_prime;
        }
    }
    return any;
}

bool monitor_lines_cover(const struct monitor_lines *lines, const struct monitor_lines *wanted)
{
    for (unsigned i = 0; i < wanted->count; i++)
        if (!has_line(lines, wanted->hashes[i]))
            return false;
    return wanted->count > 0 && !wanted->incomplete;
}
