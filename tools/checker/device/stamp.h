/*
 * A stamp says who made an access to one word of memory, where in the code, and when. From its lowest bit it holds the
 * bytes used, the action, the site, the lane, the wave, and a moment of 32 bits. In shared memory the moment is the
 * block's time. In global memory the block's number lies above the time. 0 is no access.
 */
#pragma once

#include "checker/device/sites.h"
#include "checker/shadow/word.h"

/* What an access does, as far as order is concerned. */
enum action {
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_AGREED_STORE, /* Unordered stores have left the same value, so that no order of theirs changes it. */
    ACTION_FLAG_STORE,   /* A store that is known to be atomic. */
    ACTION_COUNT,        /* An atomic whose new value is computed from the old one. */
    ACTION_SWAP,
    ACTION_COMPARE_AND_SWAP,
    ACTION_POLL, /* An atomic or volatile load, or an atomic that changes nothing. Most leave no stamp. */
    ACTION_PEEK, /* The load with which a loop around a compare-and-swap starts. It leaves none. */
};

enum stamp_shift {
    STAMP_ACTION = 4,
    STAMP_SITE = 7,
    STAMP_LANE = STAMP_SITE + SITE_BITS,
    STAMP_WAVE = STAMP_LANE + 6,
    STAMP_MOMENT = STAMP_WAVE + 5,
};

/* Without lane and bytes. */
static inline uint64_t stamp_of(uint32_t moment, unsigned wave, unsigned site, enum action action)
{
    return (uint64_t)moment << STAMP_MOMENT | (uint64_t)wave << STAMP_WAVE | site << STAMP_SITE |
           (action % 8) << STAMP_ACTION;
}

/* A write's value is stored before stamp_put() of its stamp, and loaded after stamp_get(). */
static inline uint64_t stamp_get(const uint64_t *cell)
{
    return __atomic_load_n(cell, __ATOMIC_ACQUIRE);
}

static inline void stamp_put(uint64_t *cell, uint64_t stamp)
{
    __atomic_store_n(cell, stamp, __ATOMIC_RELEASE);
}

static inline unsigned stamp_bytes(uint64_t stamp)
{
    return stamp & WHOLE_WORD;
}

static inline enum action stamp_action(uint64_t stamp)
{
    return (stamp >> STAMP_ACTION) % 8;
}

static inline uint64_t stamp_with_action(uint64_t stamp, enum action action)
{
    return (stamp & ~(UINT64_C(7) << STAMP_ACTION)) | (uint64_t)action << STAMP_ACTION;
}

static inline unsigned stamp_site(uint64_t stamp)
{
    return (stamp >> STAMP_SITE) % SITE_COUNT;
}

static inline unsigned stamp_lane(uint64_t stamp)
{
    return (stamp >> STAMP_LANE) % 64;
}

static inline unsigned stamp_wave(uint64_t stamp)
{
    return (uint32_t)stamp >> STAMP_WAVE;
}

static inline uint32_t stamp_moment(uint64_t stamp)
{
    return stamp >> STAMP_MOMENT;
}

static inline bool action_is_store(enum action action)
{
    return action >= ACTION_STORE && action <= ACTION_FLAG_STORE;
}

static inline bool action_is_ordinary_store(enum action action)
{
    return action == ACTION_STORE || action == ACTION_AGREED_STORE;
}

static inline bool action_is_update(enum action action)
{
    return action >= ACTION_COUNT && action <= ACTION_COMPARE_AND_SWAP;
}

static inline bool action_writes(enum action action)
{
    return action_is_store(action) || action_is_update(action);
}
