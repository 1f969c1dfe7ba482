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

bool monitor_read(int monitor, struct monitor_line *last)
{
    struct monitor_line line = {0};
    size_t length = 0;
    bool any = false;
    char bytes[256];

    /* The driver adds whole lines only, but an older one gives out no more than 8 bytes at a time. */
    for (ssize_t count; monitor >= 0 && (count = read(monitor, bytes, sizeof(bytes))) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (bytes[i] == '\n') {
                *last = line;
                line = (struct monitor_line){0};
                length = 0;
                any = true;
            } else if (length < sizeof(line.text) - 1) {
                line.text[length++] = bytes[i];
            }
        }
    }
    return any;
}
