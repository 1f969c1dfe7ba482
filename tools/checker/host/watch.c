#include "checker/host/watch.h"

#include <sys/mman.h>

#include "util/macros.h"

/* The map of watched pages has a bit for each page of the process, in blocks that each cover 1 GiB. */
#define ADDRESS_END (UINT64_C(1) << 47)
#define BLOCK_PAGES (UINT64_C(1) << 18)
#define READ_AND_WRITE (PROT_READ | PROT_WRITE)

static _Atomic(_Atomic uint64_t *) page_map[ADDRESS_END / PAGE_BYTES / BLOCK_PAGES];
static struct list suspended = LIST_INITIALIZER(suspended);
static struct list busy = LIST_INITIALIZER(busy);
static unsigned holds_on_all;
static const char *why_given_up;
static atomic_bool has_watched;

bool watch_any(void)
{
    return atomic_load_explicit(&has_watched, memory_order_relaxed);
}

static void mark_in_map(const struct watch *watch, bool watched)
{
    for (uint64_t page = watch->start / PAGE_BYTES; page < (watch->start / PAGE_BYTES) + watch->page_count; page++) {
        if (!page_map[page / BLOCK_PAGES])
            page_map[page / BLOCK_PAGES] = new_zeroed(BLOCK_PAGES / 64, sizeof(uint64_t));
        _Atomic uint64_t *word = &page_map[page / BLOCK_PAGES][page % BLOCK_PAGES / 64];
        uint64_t bit = UINT64_C(1) << (page % 64);
        atomic_store_explicit(word, watched ? *word | bit : *word & ~bit, memory_order_relaxed);
    }
}

uint64_t watch_first_address(uint64_t address, uint64_t size)
{
    uint64_t end = address < ADDRESS_END ? address + smaller(size, ADDRESS_END - address) : 0;

    for (uint64_t page = address / PAGE_BYTES; size > 0 && page * PAGE_BYTES < end;) {
        const _Atomic uint64_t *block = page_map[page / BLOCK_PAGES];
        uint64_t bits = block ? block[page % BLOCK_PAGES / 64] >> (page % 64) : 0;
        if (bits) {
            uint64_t found = larger(address, (page + __builtin_ctzll(bits)) * PAGE_BYTES);
            return found < end ? found : 0;
        }
        page = round_up(page + 1, block ? 64 : BLOCK_PAGES);
    }
    return 0;
}

void watch_start(struct allocation *allocation)
{
    uint64_t start = round_up(allocation->host_base, PAGE_BYTES);
    uint64_t end = (allocation->host_base + allocation->extent) / PAGE_BYTES * PAGE_BYTES;
    if (start >= end || end > ADDRESS_END)
        return;

    struct watch *watch = allocation->watch = new_zeroed(1, sizeof(*watch));
    watch->allocation = allocation;
    watch->start = start;
    watch->page_count = (end - start) / PAGE_BYTES;
    watch->pages = new_sparse(watch->page_count * sizeof(*watch->pages));
    list_init(&watch->link);
    list_init(&watch->busy_link);
    mark_in_map(watch, true);
    has_watched = true;
}

struct watch_page *watch_page_at(const struct allocation *allocation, uint64_t offset)
{
    const struct watch *watch = allocation->watch;
    uint64_t index = watch ? (allocation->host_base + offset - watch->start) / PAGE_BYTES : 0;

    return watch && index < watch->page_count ? &watch->pages[index] : NULL;
}

/* The pages [first, end). */
struct pages {
    size_t first, end;
};

static struct pages pages_of(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    const struct watch *watch = allocation->watch;
    uint64_t start = larger(allocation->host_base + offset, watch->start);
    uint64_t end = larger(allocation->host_base + offset + size, watch->start);

    return (struct pages){(start - watch->start) / PAGE_BYTES,
                          smaller(round_up(end - watch->start, PAGE_BYTES) / PAGE_BYTES, watch->page_count)};
}

static unsigned wanted_closed(const struct watch *watch, const struct watch_page *page)
{
    if (watch->stopped || !list_empty(&watch->link) || page->opened || page->shared || page->steppers > 0)
        return 0;

    unsigned closed = page->writers > 0 ? READ_AND_WRITE : page->readers > 0 ? PROT_WRITE : 0;
    /* A system call fails on a protected page, where an instruction would fault. */
    return watch->system_calls > 0 || holds_on_all > 0 ? closed & page->closed : closed;
}

static bool protect(struct watch *watch, struct pages pages, unsigned closed)
{
    if (mprotect((void *)(watch->start + (pages.first * PAGE_BYTES)), (pages.end - pages.first) * PAGE_BYTES,
                 (int)(READ_AND_WRITE & ~closed)) != 0)
        return false;
    for (size_t i = pages.first; i < pages.end; i++)
        if (watch->pages[i].closed != closed)
            watch->pages[i].closed = closed;
    return true;
}

static void refresh(struct watch *watch, struct pages pages)
{
    for (size_t first = pages.first, end; first < pages.end; first = end) {
        unsigned closed = wanted_closed(watch, &watch->pages[first]);
        end = first + 1;
        if (closed == watch->pages[first].closed)
            continue;
        while (end < pages.end && wanted_closed(watch, &watch->pages[end]) == closed)
            end++;
        if (!protect(watch, (struct pages){first, end}, closed)) {
            /* The process has too many mappings. Making the whole one again needs no more. */
            if (!watch->stopped)
                report_limit("a page could not be protected, so the host's use of its allocation is not checked");
            watch->stopped = true;
            protect(watch, (struct pages){0, watch->page_count}, 0);
            return;
        }
    }
}

void watch_stop(struct allocation *allocation)
{
    struct watch *watch = allocation->watch;
    if (!watch || watch->stopped)
        return;

    watch->stopped = true;
    list_remove(&watch->link);
    refresh(watch, (struct pages){0, watch->page_count});
    mark_in_map(watch, false);
}

void watch_free(struct allocation *allocation)
{
    struct watch *watch = allocation->watch;
    if (!watch)
        return;

    watch_stop(allocation);
    list_remove(&watch->busy_link);
    free_sparse(watch->pages, watch->page_count * sizeof(*watch->pages));
    free(watch);
    allocation->watch = NULL;
}

void watch_count(struct allocation *allocation, uint64_t offset, uint64_t size, bool writes, int change)
{
    struct watch *watch = allocation->watch;
    struct pages pages = pages_of(allocation, offset, size);

    if (why_given_up)
        report_limit(why_given_up);
    watch->is_behind |= watch->system_calls > 0;
    list_remove(&watch->busy_link);
    if ((watch->operations += change) > 0)
        list_append(&busy, &watch->busy_link);
    for (size_t i = pages.first; i < pages.end; i++) {
        *(writes ? &watch->pages[i].writers : &watch->pages[i].readers) += change;
        watch->pages[i].opened &= change < 0;
    }
    refresh(watch, pages);
}

void watch_hear(struct moment moment, uint64_t pc, bool signals)
{
    if (!host_knows(moment))
        (signals || !pc ? host_hears : host_glimpses)(moment);
}

static bool hear_flag(const struct conflict *conflict, void *allocation)
{
    const struct watch_page *page = watch_page_at(allocation, conflict->offset);

    if (conflict->signals || conflict->is_word || (page && page->polled))
        watch_hear(conflict->moment, conflict->pc, conflict->signals);
    return true;
}

void watch_hear_flags(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    trail_find(allocation, NULL, EVERY_WRITE, offset, size, hear_flag, allocation);
}

void watch_open(struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct watch *watch = allocation->watch;
    struct pages pages = pages_of(allocation, offset, size);

    for (size_t i = pages.first; i < pages.end; i++) {
        if (watch->pages[i].closed & PROT_READ)
            watch_hear_flags(allocation, watch->start + (i * PAGE_BYTES) - allocation->host_base, PAGE_BYTES);
        if (watch->pages[i].readers > 0 || watch->pages[i].writers > 0)
            watch->pages[i].opened = true;
    }
    refresh(watch, pages);
}

void watch_step(struct allocation *allocation, uint64_t offset, int change)
{
    watch_page_at(allocation, offset)->steppers += change;
    refresh(allocation->watch, pages_of(allocation, offset, 1));
}

bool watch_stops_reads(const struct allocation *allocation, uint64_t offset, uint64_t size)
{
    struct pages pages = pages_of(allocation, offset, size);

    for (size_t i = pages.first; i < pages.end; i++)
        if (allocation->watch->pages[i].closed & PROT_READ)
            return true;
    return false;
}

void watch_end_system_call(struct allocation *allocation)
{
    struct watch *watch = allocation->watch;

    if (--watch->system_calls > 0 || !watch->is_behind)
        return;
    watch->is_behind = false;
    refresh(watch, (struct pages){0, watch->page_count});
}

static struct watch *move_first(struct list *from, struct list *to)
{
    struct list *link = from->next;

    list_move(to, link);
    return container_of(link, struct watch, busy_link);
}

void watch_hold_all_open(void)
{
    struct list left = LIST_INITIALIZER(left);

    /* What the host hears in a page may end operations anywhere, and so take any watch out of either list. */
    holds_on_all++;
    while (!list_empty(&busy))
        move_first(&busy, &left);
    while (!list_empty(&left)) {
        struct allocation *allocation = move_first(&left, &busy)->allocation;
        allocation_hold(allocation);
        watch_open(allocation, 0, allocation->extent);
        allocation_release(allocation);
    }
}

void watch_release_all(void)
{
    holds_on_all--;
}

void watch_give_up(const char *limit)
{
    if (why_given_up)
        return;
    why_given_up = limit;
    watch_hold_all_open();
}

void watch_suspend(struct allocation *allocation)
{
    struct watch *watch = allocation->watch;

    watch_hear_flags(allocation, 0, allocation->size);
    if (list_empty(&watch->link) && !watch->stopped)
        list_append(&suspended, &watch->link);
    refresh(watch, (struct pages){0, watch->page_count});
}

void watch_resume(void)
{
    while (!list_empty(&suspended)) {
        struct watch *watch = container_of(suspended.next, struct watch, link);
        list_remove(&watch->link);
        refresh(watch, (struct pages){0, watch->page_count});
    }
}

void watch_note_write(struct allocation *allocation, const struct mark *mark, uint64_t offset)
{
    if (!mark->signals && !allocation->watch)
        return;

    bool took_lock = checker_lock_unless_held();
    const struct watch_page *page = watch_page_at(allocation, offset);
    bool is_seen = page && ((page->closed & PROT_READ) || (page->steppers > 0 && !page->opened));
    if (!is_seen && (mark->signals || (page && page->polled)))
        watch_hear(mark->operation->moment, mark->pc, mark->signals);
    if (took_lock)
        checker_unlock();
}
