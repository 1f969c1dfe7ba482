#include "code.h"
#include "decode.h"

#include <pthread.h>
#include <stdlib.h>

#define BUCKETS 32768
#define CHUNK_BYTES 65536
#define LINE_BYTES 64

struct chunk {
    struct chunk *previous;
    size_t used;
    _Alignas(LINE_BYTES) uint8_t bytes[CHUNK_BYTES];
};

struct code_cache {
    atomic_uint references;
    const struct decoder *decoder;
    pthread_mutex_t lock; /* Guards the chunks, and serializes the writers of `buckets` and of translations. */
    struct chunk *instructions;
    struct chunk *ops;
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

const struct decoder *isa_code_decoder(const struct isa_code *code)
{
    return code->decoder;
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

static void free_chunks(struct chunk *last)
{
    while (last) {
        struct chunk *chunk = last;
        last = chunk->previous;
        free(chunk);
    }
}

void isa_code_release(struct code_cache *cache)
{
    if (!cache || atomic_fetch_sub(&cache->references, 1) != 1)
        return;
    free_chunks(cache->instructions);
    free_chunks(cache->ops);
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

/* Copies bytes into the last of some chunks. The caller holds the lock. */
static void *store(struct chunk **last, const void *bytes, size_t size)
{
    if (!*last || (*last)->used + size > CHUNK_BYTES) {
        struct chunk *chunk = aligned_alloc(LINE_BYTES, sizeof(*chunk));
        if (!chunk)
            return NULL;
        chunk->previous = *last;
        chunk->used = 0;
        *last = chunk;
    }
    (*last)->used += size;
    return memcpy((*last)->bytes + (*last)->used - size, bytes, size);
}

static struct instruction *cache_store(struct code_cache *cache, const struct instruction *decoded)
{
    return store(&cache->instructions, decoded, sizeof(*decoded));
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
static unsigned fetch_words(struct isa_executor *executor, uint64_t pc, uint32_t words[MAX_INSTRUCTION_WORDS])
{
    const struct isa_host *host = executor->host;
    struct isa_mapping *mapping = &executor->code_mapping;
    unsigned fetched = 0;

    for (; fetched < MAX_INSTRUCTION_WORDS; fetched++, pc += sizeof(uint32_t)) {
        if (pc - mapping->base >= mapping->size && !host->translate(host->context, pc, ISA_ACCESS_FETCH, mapping)) {
            mapping->size = 0;
            break;
        }
        memcpy(&words[fetched], (const uint8_t *)mapping->host + (pc - mapping->base), sizeof(uint32_t));
    }
    return fetched * sizeof(uint32_t);
}

static struct instruction *find(struct wave *wave, uint64_t pc, bool may_fault)
{
    struct code_cache *cache = wave->group->dispatch->code;
    struct instruction *instruction = cache_find(cache, pc);
    if (instruction)
        return instruction;

    struct instruction decoded = {.pc = pc};
    struct instruction partner;
    unsigned fetched = pc % sizeof(uint32_t) ? 0 : fetch_words(wave->executor, pc, decoded.words);
    isa_decode(cache->decoder, &decoded, &partner);
    if (decoded.length > fetched) {
        if (may_fault)
            isa_fault_access(wave, ISA_FAULT_MEMORY, ISA_ACCESS_FETCH, 0, pc + fetched);
        return NULL;
    }

    pthread_mutex_lock(&cache->lock);
    instruction = cache_insert(cache, &decoded);
    pthread_mutex_unlock(&cache->lock);
    if (!instruction && may_fault)
        isa_fault_plain(wave, ISA_FAULT_HOST_MEMORY, "out of host memory while decoding");
    return instruction;
}

struct instruction *isa_code_find(struct wave *wave, uint64_t pc)
{
    return find(wave, pc, true);
}

struct instruction *isa_code_look_ahead(struct wave *wave, struct instruction *instruction)
{
    return find(wave, instruction->pc + instruction->length, false);
}

void isa_code_publish(struct wave *wave, const struct micro_op *ops, size_t op_count, const struct entrance *entrances,
                      size_t entrance_count)
{
    struct code_cache *cache = wave->group->dispatch->code;

    pthread_mutex_lock(&cache->lock);
    const struct micro_op *stored = store(&cache->ops, ops, op_count * sizeof(*ops));
    for (size_t i = 0; stored && i < entrance_count; i++) {
        struct translated *translated = entrances[i].translated;
        if (atomic_load_explicit(&translated->first, memory_order_relaxed))
            continue;
        translated->setting = setting_of(wave);
        translated->position = i;
        atomic_store_explicit(&translated->first, stored + entrances[i].first_op, memory_order_release);
    }
    pthread_mutex_unlock(&cache->lock);
}
