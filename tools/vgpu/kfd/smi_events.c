#include "kfd/smi_events.h"

#include "base/descriptors.h"
#include "base/kfd_abi.h"
#include "base/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define EVENT_MEMORY_FAULT 1
#define EVENT_BEFORE_RESET 3

struct client {
    struct client *next;
    const struct gpu *gpu;
    struct kept_descriptor socket; /* The other end is the client's descriptor. */
    uint64_t mask;
};

static struct client *clients;

/* Reads the masks that have been written, and forgets the clients that have gone. */
static void hear_clients(void)
{
    for (struct client **link = &clients; *link;) {
        struct client *client = *link;
        uint64_t mask = 0;
        ssize_t size = recv(descriptor_of(&client->socket), &mask, sizeof(mask), 0);
        if (size > 0) {
            client->mask = mask;
        } else if (size < 0 && errno == EAGAIN) {
            link = &client->next;
        } else {
            *link = client->next;
            descriptor_close(&client->socket);
            free(client);
        }
    }
}

int smi_events_open(const struct ioctl_call *call)
{
    struct kfd_smi_events *request = call->arguments;
    struct client client = {.gpu = gpu_from_id(request->gpu_id)};
    int ends[2];

    hear_clients();
    if (!client.gpu)
        return -EINVAL;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    if (!descriptor_keep(&client.socket, ends[1])) {
        close(ends[0]);
        return -EMFILE;
    }
    client.next = clients;
    clients = allocate(sizeof(*clients));
    *clients = client;
    request->descriptor = descriptor_above_streams(ends[0]);
    return request->descriptor < 0 ? request->descriptor : 0;
}

static void announce(const struct gpu *gpu, unsigned event, const char *details)
{
    char line[64];
    int length = snprintf(line, sizeof(line), "%x %s\n", event, details);

    hear_clients();
    for (const struct client *client = clients; client; client = client->next) {
        if (client->gpu == gpu && (client->mask & (1U << (event - 1))))
            send(client->socket.number, line, length, MSG_NOSIGNAL);
    }
}

void smi_events_announce_fault(const struct gpu *gpu)
{
    char task[32];

    /* Linux keeps 15 bytes of a task's name. */
    snprintf(task, sizeof(task), "%x:%.15s", (unsigned)vgpu.process, program_invocation_short_name);
    announce(gpu, EVENT_MEMORY_FAULT, task);
}

void smi_events_announce_reset(const struct gpu *gpu)
{
    /* The count of the GPU's resets is always 1, since a GPU is lost once. */
    announce(gpu, EVENT_BEFORE_RESET, "1");
}

void smi_events_forget_all(void)
{
    for (struct client *client = clients; client; client = client->next)
        descriptor_close(&client->socket);
    clients = NULL;
}
