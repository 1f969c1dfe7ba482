#include "gpu/interrupt.h"

#include "base/bus.h"

const struct interrupt_handlers *interrupt_handlers;

void interrupt_raise(uint32_t event_id)
{
    bus_counts[BUS_INTERRUPTS]++;
    interrupt_handlers->signal(event_id);
}
