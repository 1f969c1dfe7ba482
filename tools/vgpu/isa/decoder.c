/* Makes a target's decoder, by joining each row of its tables of numbers to the meaning that the row names. */
#include "decode.h"
#include "element.h"

#include <fnmatch.h>
#include <stdlib.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

/* Every meaning, sorted by name. */
struct meaning_index {
    const struct opcode **meanings;
    size_t count;
};

static const struct lane_backend *best_backend(enum isa_host_vectors widest)
{
#if defined(__x86_64__)
    unsigned leaf[4];
    bool has_f16c = __get_cpuid(1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]) && (leaf[2] & bit_F16C);

    __builtin_cpu_init();
    bool has_avx2 = has_f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512cd");

    if (has_avx512 && widest >= ISA_HOST_AVX512)
        return &isa_backend_avx512;
    if (has_avx2 && widest >= ISA_HOST_AVX2)
        return &isa_backend_avx2;
#else
    (void)widest;
#endif
    return &isa_backend_portable;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct opcode *const *)left)->name, (*(const struct opcode *const *)right)->name);
}

static bool index_meanings(const struct lane_backend *backend, struct meaning_index *index)
{
    const struct meaning_table *tables[] = {
        &isa_scalar_meanings,     &isa_control_meanings,    &isa_cross_lane_meanings, &isa_memory_meanings,
        &isa_conversion_meanings, backend->vector_meanings, backend->matrix_meanings, backend->product_meanings,
    };
    size_t total = 0;

    for (size_t i = 0; i < ISA_COUNT(tables); i++)
        total += tables[i]->count;
    *index = (struct meaning_index){.meanings = calloc(total, sizeof(*index->meanings))};
    if (!index->meanings)
        return false;
    for (size_t i = 0; i < ISA_COUNT(tables); i++) {
        for (size_t row = 0; row < tables[i]->count; row++)
            index->meanings[index->count++] = &tables[i]->rows[row];
    }
    qsort(index->meanings, index->count, sizeof(*index->meanings), compare_names);
    return true;
}

/* A row whose meaning does not exist gives an opcode that is known by name only. */
static struct opcode join(const struct meaning_index *index, const struct opcode_row *row)
{
    const struct opcode *wanted = &(struct opcode){.name = row->meaning[0] ? row->meaning : row->name};
    const struct opcode **found = bsearch(&wanted, index->meanings, index->count, sizeof(wanted), compare_names);
    struct opcode opcode = found ? **found : (struct opcode){.form = FORM_NO_OPERANDS};

    opcode.name = row->name;
    opcode.encoding = row->key >> OPCODE_BITS;
    return opcode;
}

static void add_rows(struct decoder *decoder, const struct meaning_index *index)
{
    const struct target *target = decoder->target;
    struct opcode *next = decoder->storage;

    for (size_t i = 0; i < ISA_COUNT(target->tables); i++) {
        for (size_t j = 0; j < target->tables[i].count; j++, next++) {
            const struct opcode_row *row = &target->tables[i].rows[j];
            *next = join(index, row);
            decoder->opcodes[row->key] = row->name[0] ? next : NULL;
        }
    }
}

struct decoder *isa_decoder_create(const struct target *target, enum isa_host_vectors widest)
{
    const struct lane_backend *backend = best_backend(widest);
    struct meaning_index index;
    size_t rows = 0;

    if (!index_meanings(backend, &index))
        return NULL;
    for (size_t i = 0; i < ISA_COUNT(target->tables); i++)
        rows += target->tables[i].count;

    struct decoder *decoder = calloc(1, sizeof(*decoder) + rows * sizeof(struct opcode));
    if (decoder) {
        decoder->target = target;
        decoder->backend = backend;
        add_rows(decoder, &index);
    }
    free(index.meanings);
    isa_prepare_elements();
    return decoder;
}

const char *isa_why_left_out(const struct opcode *opcode)
{
    static const struct {
        const char *pattern;
        const char *reason;
    } left_out[] = {
#define LEFT_OUT(pattern, reason) {pattern, reason},
#include "meanings/left_out.def"
    };

    for (size_t i = 0; i < ISA_COUNT(left_out); i++) {
        if (fnmatch(left_out[i].pattern, opcode->name, FNM_EXTMATCH) == 0)
            return left_out[i].reason;
    }
    return NULL;
}
