#include "checker/device/sync.h"

#include <string.h>

#include "checker/device/action.h"
#include "checker/device/spelling.h"

#define MIN_TIME_BITS 8
/* An update whose lanes use several addresses goes to the last channel, which every acquiring wave reads. */
#define KERNEL_CROWD KERNEL_CHANNELS
#define BLOCK_CROWD BLOCK_CHANNELS
/* Global wave sync has no address. */
#define GRID_ADDRESS 0

/* A wave is ordered after itself. Where its past is passed on, its time takes the place of this. */
#define ALWAYS UINT32_MAX

void sync_begin_kernel(struct kernel *kernel, uint64_t block_count)
{
    unsigned block_bits = block_count > 1 ? 64 - __builtin_clzll(block_count - 1) : 0;

    pthread_mutex_init(&kernel->lock, NULL);
    if (block_bits > 32 - MIN_TIME_BITS)
        return;
    kernel->time_bits = 32 - block_bits;
    kernel->map_depth = time_map_depth(block_count * (kernel->shape.waves_per_group + 1));
    kernel->block_times = new_zeroed(block_count, sizeof(*kernel->block_times));
}

void sync_end_kernel(struct kernel *kernel)
{
    for (unsigned i = 0; i <= KERNEL_CHANNELS; i++)
        if (kernel->channels[i])
            time_map_clear(&kernel->channels[i], kernel->map_depth);
    for (unsigned i = 0; i < KERNEL_CHANNELS; i++)
        if (kernel->store_channels[i])
            time_map_clear(&kernel->store_channels[i], kernel->map_depth);
    free(kernel->block_times);
    pthread_mutex_destroy(&kernel->lock);
}

static uint32_t tick(struct block *block, struct wave_state *wave)
{
    block->clock += block->clock < ALWAYS - 1;
    wave->time = block->clock;
    return wave->time;
}

void sync_begin_wave(struct block *block, struct wave_state *wave)
{
    block->clock = larger(block->clock, 1);
    wave->time = 1;
    wave->past.times[wave->number] = ALWAYS;
}

/* ---- Pasts ---- */

static void forget(struct kernel *kernel, struct past *past)
{
    if (past->seen) {
        pthread_mutex_lock(&kernel->lock);
        time_map_clear(&past->seen, kernel->map_depth);
        time_map_clear(&past->acquired, kernel->map_depth);
        pthread_mutex_unlock(&kernel->lock);
    }
}

void sync_end_block(struct block *block)
{
    for (unsigned i = 0; i < block->wave_count; i++)
        forget(block->kernel, &block->waves[i].past);
    for (unsigned i = 0; i < 2; i++)
        forget(block->kernel, &block->meetings[i].past);
    for_each_lane_of(channel, block->used_channels)
        forget(block->kernel, &block->channels[channel]);
}

/* Returns whether `to` has learned anything. */
static bool join(struct block *block, struct past *to, const struct past *from)
{
    struct kernel *kernel = block->kernel;
    const struct time_map *seen = to->seen;
    bool has_learned = false;

    for (unsigned i = 0; i < block->wave_count; i++) {
        bool is_later = from->times[i] > to->times[i] && from->times[i] != ALWAYS;
        to->times[i] = is_later ? from->times[i] : to->times[i];
        has_learned |= is_later;
    }
    if (from->seen && (from->seen != to->seen || from->acquired != to->acquired)) {
        pthread_mutex_lock(&kernel->lock);
        time_map_join(&to->seen, kernel->map_depth, from->seen);
        time_map_join(&to->acquired, kernel->map_depth, from->acquired);
        pthread_mutex_unlock(&kernel->lock);
    }
    to->has_clean_cache |= from->has_clean_cache;
    to->has_fenced |= from->has_fenced;
    if (from->has_counters) {
        to->has_counters = true;
        for (size_t i = 0; i < sizeof(to->counters.bits) / sizeof(uint64_t); i++)
            to->counters.bits[i] |= from->counters.bits[i];
        if (from->foreign_counter.allocation)
            to->foreign_counter = from->foreign_counter;
    }
    return has_learned || to->seen != seen;
}

/* Passes on the wave's past, with its own accesses before `time`. */
static bool pass_on(struct block *block, struct past *to, const struct wave_state *wave, uint32_t time)
{
    bool is_later = time > to->times[wave->number];

    if (is_later)
        to->times[wave->number] = time;
    return join(block, to, &wave->past) || is_later;
}

/* ---- Barriers ---- */

void sync_arrive(struct block *block, struct wave_state *wave)
{
    wave->barriers++;
    wave->is_at_barrier = true;

    struct meeting *meeting = sync_meeting(block, wave);
    if (meeting->number != wave->barriers) {
        forget(block->kernel, &meeting->past);
        meeting->number = wave->barriers;
        meeting->is_complete = false;
        meeting->first_arrival = block->clock + 1;
        meeting->waves = 0;
        meeting->past = (struct past){0};
    }
    meeting->waves |= 1U << wave->number;
    pass_on(block, &meeting->past, wave, tick(block, wave));
}

void sync_leave(struct block *block, struct wave_state *wave)
{
    struct meeting *meeting = sync_meeting(block, wave);

    if (!meeting->is_complete) {
        meeting->is_complete = true;
        meeting->time = tick(block, wave);
        for (unsigned i = 0; i < block->wave_count; i++)
            if (!(meeting->waves >> i & 1))
                pass_on(block, &meeting->past, &block->waves[i], meeting->time);
    }
    const struct time_map *seen = wave->past.seen;
    join(block, &wave->past, &meeting->past);
    wave->has_news |= wave->past.seen != seen;
    wave->is_at_barrier = false;
    wave->barrier_time = meeting->time;
    wave->first_arrival = meeting->first_arrival;
    wave->time = larger(wave->time, meeting->time);
}

/* ---- Between blocks. The functions up to the next heading need the kernel's lock. ---- */

static uint32_t wave_key(const struct kernel *kernel, uint32_t block, unsigned wave)
{
    return (block * (kernel->shape.waves_per_group + 1)) + wave;
}

static uint32_t block_key(const struct kernel *kernel, uint32_t block)
{
    return wave_key(kernel, block, kernel->shape.waves_per_group);
}

static unsigned channel_of(uint64_t address, unsigned count)
{
    uint64_t word = address / WORD_BYTES;

    /* Neighbouring words never share a channel. */
    return (word + ((word / count * 0x9e3779b97f4a7c15U) >> 56)) % count;
}

/* What the wave has learned from flags, of other blocks and of its own. Times are cut off at `limit`. */
static void release_news(const struct block *block, const struct wave_state *wave, struct time_map **channel,
                         uint32_t limit)
{
    const struct kernel *kernel = block->kernel;

    time_map_join(channel, kernel->map_depth, wave->past.seen);
    for (unsigned i = 0; i < block->wave_count; i++)
        if (i != wave->number && wave->past.times[i] > wave->barrier_time)
            time_map_raise(channel, kernel->map_depth, wave_key(kernel, block->number, i),
                           smaller(wave->past.times[i], limit));
}

/* The time before which a write from that site can release a block's accesses. Few writes need a look at the source. */
static uint32_t release_limit(struct kernel *kernel, uint32_t block, unsigned site, uint32_t time)
{
    uint32_t unfenced = atomic_load(&kernel->block_times[block].unfenced);

    return unfenced && unfenced < time && (spelling_of_site(kernel->sites, site) & SPELLING_NO_RELEASE) ? unfenced
                                                                                                        : time;
}

static void release_to_grid(const struct block *block, const struct wave_state *wave, unsigned index, uint32_t limit)
{
    struct kernel *kernel = block->kernel;
    struct time_map **channel = &kernel->channels[index];

    limit = smaller(limit, block->dirty_since ? block->dirty_since : ALWAYS);
    release_news(block, wave, channel, limit);
    time_map_raise(channel, kernel->map_depth, block_key(kernel, block->number), smaller(wave->barrier_time, limit));
    time_map_raise(channel, kernel->map_depth, wave_key(kernel, block->number, wave->number),
                   smaller(wave->unwaited_since ? wave->unwaited_since : wave->time, limit));
}

/* What came before another block's store. All the stores that a wave makes without waiting have one time. */
static void learn_from_store(struct kernel *kernel, struct time_map **map, struct block_time moment, uint64_t stamp)
{
    uint32_t barrier_time = atomic_load(&kernel->block_times[moment.block].barrier);
    uint32_t limit = release_limit(kernel, moment.block, stamp_site(stamp), moment.time);

    time_map_join(map, kernel->map_depth, kernel->store_channels[moment.block % KERNEL_CHANNELS]);
    time_map_raise(map, kernel->map_depth, wave_key(kernel, moment.block, stamp_wave(stamp)), limit);
    time_map_raise(map, kernel->map_depth, block_key(kernel, moment.block), smaller(barrier_time, limit));
}

static void learn_from_channel(struct kernel *kernel, struct wave_state *wave, unsigned index)
{
    time_map_join(&wave->past.seen, kernel->map_depth, kernel->channels[index]);
    time_map_join(&wave->past.seen, kernel->map_depth, kernel->channels[KERNEL_CROWD]);
    wave->has_news = true;
}

static void make_visible(const struct kernel *kernel, struct past *past)
{
    if (past->acquired != past->seen) {
        time_map_clear(&past->acquired, kernel->map_depth);
        time_map_join(&past->acquired, kernel->map_depth, past->seen);
    }
}

/* ---- Fences ---- */

void sync_stores_done(struct wave_state *wave)
{
    wave->unwaited_since = 0;
}

static void fence_stores(const struct block *block)
{
    if (block->kernel->time_bits)
        atomic_store(&block->kernel->block_times[block->number].unfenced, 0);
}

void sync_write_back(struct block *block, struct wave_state *wave)
{
    fence_stores(block);
    block->dirty_since = 0;
    wave->past.has_fenced = true;
}

void sync_invalidate(struct block *block, struct wave_state *wave)
{
    struct kernel *kernel = block->kernel;
    struct past *past = &wave->past;

    fence_stores(block);
    past->has_clean_cache = past->has_fenced = true;
    if (!past->has_counters && past->acquired == past->seen)
        return;
    pthread_mutex_lock(&kernel->lock);
    for (unsigned word = 0; word < sizeof(past->counters.bits) / sizeof(uint64_t); word++)
        for_each_lane_of(index, past->counters.bits[word])
            learn_from_channel(kernel, wave, (64 * word) + index);
    make_visible(kernel, past);
    pthread_mutex_unlock(&kernel->lock);
    past->has_counters = false;
    past->counters = (struct channel_set){0};
}

void sync_arrive_in_grid(struct block *block, struct wave_state *wave)
{
    if (!block->kernel->time_bits)
        return;
    tick(block, wave);
    pthread_mutex_lock(&block->kernel->lock);
    release_to_grid(block, wave, channel_of(GRID_ADDRESS, KERNEL_CHANNELS), ALWAYS);
    pthread_mutex_unlock(&block->kernel->lock);
}

void sync_leave_in_grid(struct block *block, struct wave_state *wave)
{
    pthread_mutex_lock(&block->kernel->lock);
    learn_from_channel(block->kernel, wave, channel_of(GRID_ADDRESS, KERNEL_CHANNELS));
    make_visible(block->kernel, &wave->past);
    pthread_mutex_unlock(&block->kernel->lock);
}

/* ---- Accesses ---- */

static struct past *block_channel(struct block *block, unsigned index)
{
    if (!(block->used_channels >> index & 1))
        block->channels[index] = (struct past){0};
    block->used_channels |= 1U << index;
    return &block->channels[index];
}

static void before_global_store(const struct visit *visit)
{
    struct block *block = visit->block;
    struct wave_state *wave = visit->wave;
    struct kernel *kernel = block->kernel;
    bool is_cached = !(visit->access->flags & (ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE));
    uint32_t next_time = block->clock + 1;

    if (!wave->unwaited_since)
        wave->unwaited_since = tick(block, wave);
    if (kernel->shape.release_writes_back && is_cached && !block->dirty_since)
        block->dirty_since = wave->time == block->clock ? wave->time : tick(block, wave);
    if (visit->access->flags & ISA_ACCESS_SCALAR)
        wave->unwaited_since = 0; /* Its wait is not among those that the device shows. */
    if (!kernel->time_bits)
        return;

    struct block_times *times = &kernel->block_times[block->number];
    if (atomic_load_explicit(&times->barrier, memory_order_relaxed) < wave->barrier_time)
        atomic_store(&times->barrier, wave->barrier_time);
    if (!atomic_load_explicit(&times->unfenced, memory_order_relaxed))
        atomic_store(&times->unfenced, next_time);
    if (wave->has_news) {
        wave->has_news = false;
        pthread_mutex_lock(&kernel->lock);
        release_news(block, wave, &kernel->store_channels[block->number % KERNEL_CHANNELS], ALWAYS);
        pthread_mutex_unlock(&kernel->lock);
    }
}

void sync_before_access(const struct visit *visit)
{
    if (visit_is_shared(visit))
        return;
    if (visit->action == ACTION_LOAD)
        visit->wave->past.has_clean_cache = false;
    else if (action_is_store(visit->action))
        before_global_store(visit);
}

void sync_release(const struct visit *visit)
{
    struct block *block = visit->block;
    struct wave_state *wave = visit->wave;
    bool is_uniform = visit_is_uniform(visit);

    /* If this store is a flag, the accesses after it must not count as before it. */
    if (action_is_store(visit->action) && is_uniform && visit_is_shared(visit))
        tick(block, wave);
    if (!action_is_update(visit->action))
        return;

    struct past *channel = block_channel(block, is_uniform ? channel_of(visit->start, BLOCK_CHANNELS) : BLOCK_CROWD);
    pass_on(block, channel, wave, tick(block, wave));
    if (!visit_is_shared(visit) && block->kernel->time_bits) {
        pthread_mutex_lock(&block->kernel->lock);
        release_to_grid(block, wave, is_uniform ? channel_of(visit->start, KERNEL_CHANNELS) : KERNEL_CROWD,
                        release_limit(block->kernel, block->number, visit->site, ALWAYS));
        pthread_mutex_unlock(&block->kernel->lock);
    }
}

bool sync_may_acquire(const struct visit *visit)
{
    bool returns = visit->access->kind == ISA_ACCESS_READ || (visit->access->flags & ISA_ACCESS_GLC);

    if (action_is_update(visit->action))
        return returns && !(action_spelling(visit) & SPELLING_DROPS_RESULT);
    return returns && visit->action == ACTION_POLL;
}

void sync_preserve(const struct visit *visit, uint64_t address, uint64_t stamp)
{
    struct block *block = visit->block;
    struct kernel *kernel = block->kernel;
    struct block_time moment = sync_block_time(block, visit->access->space, stamp);

    if (moment.block == block->number)
        pass_on(block, block_channel(block, channel_of(address, BLOCK_CHANNELS)), &block->waves[stamp_wave(stamp)],
                moment.time + 1);
    if (!visit_is_shared(visit)) {
        pthread_mutex_lock(&kernel->lock);
        learn_from_store(kernel, &kernel->channels[channel_of(address, KERNEL_CHANNELS)], moment, stamp);
        pthread_mutex_unlock(&kernel->lock);
    }
}

static void acquire_in_block(struct block *block, struct wave_state *wave, uint64_t address)
{
    uint32_t wanted = 1U << channel_of(address, BLOCK_CHANNELS) | 1U << BLOCK_CROWD;

    for_each_lane_of(index, block->used_channels & wanted)
        wave->has_news |= join(block, &wave->past, &block->channels[index]);
}

void sync_acquire(struct block *block, struct wave_state *wave, enum isa_space space, const struct pending_poll *poll,
                  uint64_t address, uint64_t stamp)
{
    struct kernel *kernel = block->kernel;
    struct past *past = &wave->past;
    struct block_time moment = sync_block_time(block, space, stamp);
    bool is_store = stamp && action_is_store(stamp_action(stamp));
    unsigned index = channel_of(address, KERNEL_CHANNELS);

    /* A word that has not been written tells nothing, whatever else has gone through its channel. */
    if (!stamp)
        return;
    if (poll->orders_block && is_store && moment.block == block->number && stamp_wave(stamp) != wave->number)
        wave->has_news |= pass_on(block, past, &block->waves[stamp_wave(stamp)], moment.time + 1);
    if (poll->orders_block)
        acquire_in_block(block, wave, address);
    if (space == ISA_SPACE_LDS)
        return;

    if (poll->action == ACTION_COUNT && !past->has_clean_cache) {
        past->has_counters = true;
        past->counters.bits[index / 64] |= UINT64_C(1) << (index % 64);
        return;
    }
    pthread_mutex_lock(&kernel->lock);
    if (is_store && moment.block != block->number)
        learn_from_store(kernel, &past->seen, moment, stamp);
    learn_from_channel(kernel, wave, index);
    if (past->has_clean_cache)
        make_visible(kernel, past);
    pthread_mutex_unlock(&kernel->lock);
}

bool sync_is_ordered(const struct block *block, const struct wave_state *wave, const struct time_map *others,
                     enum isa_space space, uint64_t stamp)
{
    const struct kernel *kernel = block->kernel;
    struct block_time moment = sync_block_time(block, space, stamp);

    if (moment.block == block->number && moment.time < wave->past.times[stamp_wave(stamp)])
        return true;
    /* A flag may also have gone through another block, and come back. */
    if (moment.block == block->number)
        others = wave->past.seen;
    return others &&
           (moment.time < time_map_get(others, kernel->map_depth, block_key(kernel, moment.block)) ||
            moment.time < time_map_get(others, kernel->map_depth, wave_key(kernel, moment.block, stamp_wave(stamp))));
}
