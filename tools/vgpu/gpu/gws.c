#include "gpu/gws.h"

#include "base/rules.h"

#include <inttypes.h>

struct counter {
    bool initialised;
    uint32_t value;
    uint32_t waiting;
    uint64_t releases; /* A waiter's ticket is the number of the release that it waits for. */
};

struct gws {
    struct counter counters[GWS_RESOURCES];
};

struct gws *gws_create(void)
{
    return allocate(sizeof(struct gws));
}

static void check_barrier(const struct dispatch *dispatch, const struct counter *counter, uint32_t value)
{
    const struct packet *packet = dispatch->packet;

    if (!counter->initialised || counter->value != value)
        rule_broken(RULE_FINITE_RESIDENCY, packet->queue, packet->index,
                    "no kernel has set up the grid barrier for %u workgroups", value + 1);
    if (value >= dispatch_capacity(dispatch))
        rule_broken(RULE_FINITE_RESIDENCY, packet->queue, packet->index,
                    "%u workgroups meet at a grid barrier, but only %" PRIu64 " can be resident", value + 1,
                    dispatch_capacity(dispatch));
}

/* `value` is the number of waves that meet, less 1. The last to come reloads the counter with it. */
static enum isa_gws_result arrive(const struct dispatch *dispatch, struct counter *counter, uint32_t value,
                                  uint64_t *ticket)
{
    if (counter->waiting == 0)
        check_barrier(dispatch, counter, value);
    if (counter->waiting++ < counter->value) {
        *ticket = counter->releases + 1;
        return ISA_GWS_WAIT;
    }
    *counter = (struct counter){true, value, 0, counter->releases + 1};
    return ISA_GWS_DONE;
}

enum isa_gws_result gws_operate(const struct dispatch *dispatch, enum isa_gws_operation operation, uint32_t resource,
                                uint32_t value, uint64_t *ticket)
{
    const struct packet *packet = dispatch->packet;

    if (!packet->queue->gws) {
        rule_broken(RULE_FINITE_RESIDENCY, packet->queue, packet->index,
                    "a kernel uses global wave sync outside the cooperative queue");
        return ISA_GWS_REFUSED;
    }
    struct counter *counter = &packet->queue->gws->counters[resource % GWS_RESOURCES];
    if (*ticket && *ticket <= counter->releases)
        return ISA_GWS_DONE;

    switch (operation) {
    case ISA_GWS_INIT:
        *counter = (struct counter){true, value, 0, counter->releases};
        break;
    case ISA_GWS_BARRIER:
        return *ticket ? ISA_GWS_WAIT : arrive(dispatch, counter, value, ticket);
    case ISA_GWS_SEMAPHORE_P:
        *ticket = counter->releases + 1;
        if (counter->value == 0)
            return ISA_GWS_WAIT;
        counter->value--;
        break;
    case ISA_GWS_SEMAPHORE_V:
        counter->value++;
        break;
    case ISA_GWS_SEMAPHORE_BULK_RELEASE:
        counter->value += value;
        break;
    case ISA_GWS_SEMAPHORE_RELEASE_ALL:
        counter->releases++;
        break;
    }
    return ISA_GWS_DONE;
}
