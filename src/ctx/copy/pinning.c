#include "ctx/copy/pinning.h"

#include "ctx/stream/wait.h"
#include "hsa_backend/sdma.h"
#include "util/range_tree.h"

#define PAGE (4 * KIB)
#define PIN_SIZE (32 * MIB) /* as in AMD's runtime */

struct pin {
    struct range pages;
    char *host; /* NULL when nothing is pinned */
    struct hb_signal *last_use;
};

/* The pages that copies have pinned. ROCr unpins by address, and cannot tell two pins of one address apart. */
static struct lock pins_lock;
static struct range_tree pins;

static void forget_pages(struct pin *pin)
{
    lock_acquire(&pins_lock);
    range_tree_remove(&pins, &pin->pages);
    lock_release(&pins_lock);
}

static bool pin_place(struct pin *pin, struct place *place, size_t size, struct device *device)
{
    uintptr_t start = (uintptr_t)place->host & ~(PAGE - 1);
    *pin = (struct pin){.pages = {.start = start, .size = align_up((uintptr_t)place->host + size, PAGE) - start}};
    lock_acquire(&pins_lock);
    bool taken = range_tree_insert(&pins, &pin->pages) != NULL;
    lock_release(&pins_lock);
    if (taken)
        return false;

    place->users = hb_agent_bit(device->agent);
    if (hb_memory_pin(device->agent, HB_MEMORY_HOST, place->host, size, place->users, &place->gpu.address) != HB_OK) {
        forget_pages(pin);
        return false;
    }
    pin->host = place->host;
    return true;
}

/* Waits until the GPU is done with the pages. Gives `error`, or else the wait's. */
static hipError_t unpin(struct stream *stream, struct pin *pin, hipError_t error)
{
    if (!pin->host)
        return error;
    hipError_t waited =
        pin->last_use ? signal_wait(stream->device, pin->last_use, false, HB_FOREVER) : stream_synchronize(stream);
    for (int i = 0; waited != hipSuccess && i < device_count; i++)
        hb_sdma_drain(devices[i].agent);
    hb_signal_release(pin->last_use);
    hb_memory_unpin(pin->host);
    forget_pages(pin);
    pin->host = NULL;
    return error == hipSuccess ? waited : error;
}

hipError_t pinning_copy(struct stream *stream, const struct place *to, const struct place *from, size_t size,
                        size_t *done)
{
    /* One part is pinned while the one before it is copied. */
    struct pin parts[2] = {0};
    unsigned turn = 0;
    hipError_t error = hipSuccess;

    for (*done = 0; *done < size && error == hipSuccess; turn ^= 1) {
        struct place destination = place_at(to, *done, 0, 0);
        struct place source = place_at(from, *done, 0, 0);
        struct place *pageable = to->owner ? &source : &destination;
        struct hb_extent part = {min_u64(size - *done, PIN_SIZE - (uintptr_t)pageable->host % PAGE), 1, 1};
        if (!pin_place(&parts[turn], pageable, part.width, to->owner ? to->owner : from->owner))
            break;
        error = transfer_copy(stream, &destination, &source, &part);
        if (error == hipSuccess)
            error = stream_mark(stream, false, &parts[turn].last_use);
        error = unpin(stream, &parts[turn ^ 1], error);
        *done += part.width;
    }
    return unpin(stream, &parts[turn ^ 1], error);
}
