#include "code.h"
#include "control.h"
#include "decode.h"
#include "waits.h"

#include <pthread.h>
#include <stdlib.h>

#define BUCKETS 32768
#define CHUNK_INSTRUCTIONS 256

struct chunk {
    struct chunk *previous;
    size_t used;
    struct instruction instructions[CHUNK_INSTRUCTIONS];
};

struct code_cache {
    atomic_uint references;
    const struct decoder *decoder;
    pthread_mutex_t lock; /* Guards `chunk`, and serializes the writers of `buckets`. */
    struct chunk *chunk;
    _Atomic(struct instruction *) buckets[BUCKETS];
};

struct isa_code {
    struct decoder *decoder;
    pthread_mutex_t lock; /* Guards `current`. */
    struct code_cache *current;
};

struct isa_code *isa_code_create(enum isa_target target, enum isa_host_vectors widest)
{
    struct isa_code *code = calloc(1, sizeof(*code));
    if (!code)
        return NULL;

    pthread_mutex_init(&code->lock, NULL);
    code->decoder = isa_decoder_create(isa_describe_target(target), widest);
    if (!code->decoder) {
        isa_code_destroy(code);
        return NULL;
    }
    return code;
}

void isa_code_drop(struct isa_code *code)
{
    pthread_mutex_lock(&code->lock);
    struct code_cache *dropped = code->current;
    code->current = NULL;
    pthread_mutex_unlock(&code->lock);
    isa_code_release(dropped);
}

void isa_code_destroy(struct isa_code *code)
{
    if (!code)
        return;
    isa_code_release(code->current);
    pthread_mutex_destroy(&code->lock);
    free(code->decoder);
    free(code);
}

const struct target *isa_code_target(const struct isa_code *code)
{
    return code->decoder->target;
}

static struct code_cache *cache_create(const struct decoder *decoder)
{
    struct code_cache *cache = calloc(1, sizeof(*cache));
    if (!cache)
        return NULL;
    atomic_init(&cache->references, 1);
    cache->decoder = decoder;
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

struct code_cache *isa_code_acquire(struct isa_code *code)
{
    pthread_mutex_lock(&code->lock);
    if (!code->current)
        code->current = cache_create(code->decoder);
    struct code_cache *cache = code->current;
    if (cache)
        atomic_fetch_add(&cache->references, 1);
    pthread_mutex_unlock(&code->lock);
    return cache;
}

void isa_code_release(struct code_cache *cache)
{
    if (!cache || atomic_fetch_sub(&cache->references, 1) != 1)
        return;
    while (cache->chunk) {
        struct chunk *chunk = cache->chunk;
        cache->chunk = chunk->previous;
        free(chunk);
    }
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static _Atomic(struct instruction *) *bucket_of(struct code_cache *cache, uint64_t pc)
{
    return &cache->buckets[pc / sizeof(uint32_t) % BUCKETS];
}

static struct instruction *cache_find(struct code_cache *cache, uint64_t pc)
{
    /* Pairs with the release in cache_insert(). */
    struct instruction *instruction = atomic_load_explicit(bucket_of(cache, pc), memory_order_acquire);
    while (instruction && instruction->pc != pc)
        instruction = instruction->same_bucket;
    return instruction;
}

/* Copies an instruction into the cache's storage. The caller holds the lock. */
static struct instruction *cache_store(struct code_cache *cache, const struct instruction *decoded)
{
    if (!cache->chunk || cache->chunk->used == CHUNK_INSTRUCTIONS) {
        struct chunk *chunk = malloc(sizeof(*chunk));
        if (!chunk)
            return NULL;
        chunk->previous = cache->chunk;
        chunk->used = 0;
        cache->chunk = chunk;
    }
    return memcpy(&cache->chunk->instructions[cache->chunk->used++], decoded, sizeof(*decoded));
}

/* The caller holds the lock. */
static struct instruction *cache_insert(struct code_cache *cache, const struct instruction *decoded)
{
    struct instruction *instruction = cache_find(cache, decoded->pc);
    if (instruction)
        return instruction;

    instruction = cache_store(cache, decoded);
    if (!instruction || (decoded->partner && !(instruction->partner = cache_store(cache, decoded->partner))))
        return NULL;

    _Atomic(struct instruction *) *bucket = bucket_of(cache, decoded->pc);
    instruction->same_bucket = atomic_load_explicit(bucket, memory_order_relaxed);
    atomic_store_explicit(bucket, instruction, memory_order_release);
    return instruction;
}

/* Returns how many bytes there were: the longest instruction need not fit before the end of the code. */
static unsigned fetch_words(const struct isa_host *host, uint64_t pc, uint32_t words[MAX_INSTRUCTION_WORDS])
{
    struct isa_mapping mapping = {0};
    unsigned fetched = 0;

    for (; fetched < MAX_INSTRUCTION_WORDS; fetched++, pc += sizeof(uint32_t)) {
        if (pc - mapping.base >= mapping.size && !host->translate(host->context, pc, ISA_ACCESS_FETCH, &mapping))
            break;
        memcpy(&words[fetched], (const uint8_t *)mapping.host + (pc - mapping.base), sizeof(uint32_t));
    }
    return fetched * sizeof(uint32_t);
}

struct instruction *isa_code_find(struct wave *wave, uint64_t pc)
{
    struct code_cache *cache = wave->group->dispatch->code;
    struct instruction *instruction = cache_find(cache, pc);
    if (instruction)
        return instruction;

    struct instruction decoded = {.pc = pc};
    struct instruction partner;
    unsigned fetched = pc % sizeof(uint32_t) ? 0 : fetch_words(wave->executor->host, pc, decoded.words);
    isa_decode(cache->decoder, &decoded, &partner);
    decoded.is_idle = decoded.run == isa_run_nothing || decoded.run == isa_run_wait;
    if (decoded.length > fetched) {
        isa_fault_access(wave, ISA_FAULT_MEMORY, ISA_ACCESS_FETCH, 0, pc + fetched);
        return NULL;
    }

    pthread_mutex_lock(&cache->lock);
    instruction = cache_insert(cache, &decoded);
    pthread_mutex_unlock(&cache->lock);
    if (!instruction)
        isa_fault_plain(wave, ISA_FAULT_HOST_MEMORY, "out of host memory while decoding");
    return instruction;
}
