/*
 * Reads what compilers hand to the runtime: offload bundles, plain or compressed, and the AMDGPU ELF inside them.
 * kpack_search.h does the same for archives. This folder knows neither HIP nor HSA, has no global state, and checks
 * every byte of its input.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For an image that comes with no size, as in hipModuleLoadData: the size is taken from its headers. */
#define CO_SIZE_UNKNOWN SIZE_MAX

enum co_status {
    CO_OK,
    CO_NO_MEMORY,
    CO_DAMAGED,   /* not a bundle or code object, cut short, inconsistent, or past a limit */
    CO_NO_TARGET, /* sound, but holds no code for this GPU */
};

/* The cause of a failure, as a phrase for the user. */
struct co_error {
    char text[1792]; /* room for the paths of a search */
};

/* An ELF for one GPU. `owned` is set when it was unpacked, and is then the caller's to free(). */
struct co_image {
    const void *data;
    size_t size;
    void *owned;
};

/*
 * Picks the code for `isa`, a name as ROCr gives it ("amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-"), from a bundle, a
 * compressed bundle or a bare ELF. An exact processor wins over a generic one, which is taken only if `generic_ok`.
 */
enum co_status co_select(const void *data, size_t size, const char *isa, bool generic_ok, struct co_image *image,
                         struct co_error *error);

/*
 * Version 6 differs from 5 only in allowing generic targets. This rewrites the header of a version 6 ELF that fits
 * `isa`, so that it is version 5 for that very processor, which older loaders take. False for an unknown processor.
 */
bool co_relabel_as_version_5(void *elf, const char *isa);

/*
 * A linker's --emit-relocs keeps the relocations that it has applied, and ROCr 5.2.3 would apply them again, unchecked.
 * This marks their sections as plain data. The ELF has been checked, and co_object_keeps_relocations() is true.
 */
void co_hide_kept_relocations(void *elf);

/*
 * ROCr looks for kernels and variables in the full symbol table, which strip removes. This replaces a checked ELF for
 * which co_object_is_stripped() holds by a copy that has such a table, made of its dynamic symbols.
 */
enum co_status co_restore_symbol_table(struct co_image *image, struct co_error *error);

enum co_hidden {
    CO_HIDDEN_BLOCK_COUNT_X,
    CO_HIDDEN_BLOCK_COUNT_Y,
    CO_HIDDEN_BLOCK_COUNT_Z,
    CO_HIDDEN_GROUP_SIZE_X,
    CO_HIDDEN_GROUP_SIZE_Y,
    CO_HIDDEN_GROUP_SIZE_Z,
    CO_HIDDEN_REMAINDER_X,
    CO_HIDDEN_REMAINDER_Y,
    CO_HIDDEN_REMAINDER_Z,
    CO_HIDDEN_GRID_DIMS,
    CO_HIDDEN_DYNAMIC_LDS_SIZE,
    CO_HIDDEN_PRINTF_BUFFER,
    CO_HIDDEN_HOSTCALL_BUFFER,
    CO_HIDDEN_MULTIGRID_SYNC,
    CO_HIDDEN_HEAP,
    CO_HIDDEN_PRIVATE_BASE,
    CO_HIDDEN_SHARED_BASE,
    CO_HIDDEN_QUEUE,
    CO_HIDDEN_COUNT, /* the other hidden arguments are always zero */
};

struct co_argument {
    uint32_t offset;
    uint32_t size;
};

enum co_kernel_kind {
    CO_KERNEL_NORMAL,
    CO_KERNEL_INIT,
    CO_KERNEL_FINI
};

/* Every argument, hidden ones too, lies within `kernarg_size`, and each hidden one has the size that LLVM gives it. */
struct co_kernel {
    const char *name;
    const char *symbol; /* of the descriptor: "name.kd" */
    enum co_kernel_kind kind;
    const struct co_argument *arguments; /* the explicit ones, in order */
    uint32_t argument_count;
    uint32_t explicit_size;                  /* where the last explicit argument ends */
    uint32_t arguments_end;                  /* where the last argument of any kind ends */
    uint32_t hidden_mask;                    /* bit N: the kernel has enum co_hidden N */
    uint32_t hidden_offset[CO_HIDDEN_COUNT]; /* from the start of the kernel arguments */
    uint32_t kernarg_size;
    uint32_t kernarg_align;
    uint32_t group_size;   /* static LDS */
    uint32_t private_size; /* fixed scratch of a lane */
    uint32_t max_block_size;
    uint32_t wave_size;
    uint32_t sgpr_count;
    uint32_t vgpr_count;
    uint32_t agpr_count;
    uint32_t sgpr_spill_count;
    uint32_t vgpr_spill_count;
    bool dynamic_stack;
    bool wgp_mode;
};

/* The metadata of a checked ELF. It keeps nothing of the image. */
struct co_object;

/* Checks every offset, index and name that ROCr's loader follows without a check, and reads the metadata. */
enum co_status co_object_open(const struct co_image *image, struct co_object **out, struct co_error *error);
void co_object_close(struct co_object *object);

/* The code object version, 3 to 6. */
unsigned co_object_version(const struct co_object *object);
bool co_object_keeps_relocations(const struct co_object *object);
bool co_object_is_stripped(const struct co_object *object);
size_t co_object_kernel_count(const struct co_object *object);
const struct co_kernel *co_object_kernel(const struct co_object *object, size_t index);
/* NULL when there is no such kernel. Takes logarithmic time or less. */
const struct co_kernel *co_object_find_kernel(const struct co_object *object, const char *name);
/* The entries of "amdhsa.printf". */
size_t co_object_printf_count(const struct co_object *object);
const char *co_object_printf(const struct co_object *object, size_t index);
/* The target id, such as "gfx90a:xnack-"; empty if neither the ELF header nor the metadata names one that we know. */
const char *co_object_target(const struct co_object *object);

/* Input past one of these is refused. docs/code-objects.md lists them. */
#define CO_MAX_ENTRIES 1024                      /* in a bundle */
#define CO_MAX_ID_LENGTH 255                     /* of an entry */
#define CO_MAX_BUNDLE_SIZE ((uint64_t)16 << 30)  /* unpacked */
#define CO_MAX_OBJECT_SIZE ((uint64_t)4 << 30)   /* of one ELF */
#define CO_MAX_LOADED_SIZE ((uint64_t)256 << 30) /* of an ELF in memory, its zeroed variables included */
#define CO_MAX_SECTIONS 16384
#define CO_MAX_SEGMENTS 64
#define CO_MAX_KERNELS (1 << 20)
#define CO_MAX_FORMATS (1 << 20)
#define CO_MAX_KERNARG_SIZE (1 << 20)
#define CO_MAX_NESTING 32 /* of metadata */
#define CO_MAX_KPACK_TABLE_SIZE (64 << 20)
#define CO_MAX_KPACK_ENTRIES (1 << 20)
#define CO_MAX_KPACK_REFERENCE_SIZE (64 << 10)
#define CO_MAX_KPACK_PATHS 256 /* in a reference */

enum co_packing {
    CO_BARE_ELF, /* read as a bundle of one entry */
    CO_PLAIN,
    CO_ZLIB,
    CO_ZSTD,
};

/* The table of contents of a bundle, without the host's entry. It points into the data, which must outlive it. */
struct co_bundle;

enum co_status co_bundle_open(const void *data, size_t size, struct co_bundle **out, struct co_error *error);
void co_bundle_close(struct co_bundle *bundle);

enum co_packing co_bundle_packing(const struct co_bundle *bundle);
/* The bytes that the bundle takes as it is stored. The first compressed format does not say, so it has zero until
 * co_bundle_end_extraction(), and after it if it is damaged. */
uint64_t co_bundle_stored_size(const struct co_bundle *bundle);
size_t co_bundle_count(const struct co_bundle *bundle);
/* A target id such as "gfx90a:xnack-", or the entry's whole id if it is not AMD machine code. Printable ASCII. */
const char *co_bundle_target(const struct co_bundle *bundle, size_t index);
/* The entry that co_select() takes. `isa` may also be a bare target id. */
enum co_status co_bundle_choose(const struct co_bundle *bundle, const char *isa, bool generic_ok, size_t *index,
                                struct co_error *error);
/* Gives one entry's ELF. A compressed bundle is read as a stream, so it is quickest to take entries in order. */
enum co_status co_bundle_extract(struct co_bundle *bundle, size_t index, struct co_image *image,
                                 struct co_error *error);
/* Finds where the stream ends, and frees the memory that unpacking took, for a caller that keeps many bundles open. */
void co_bundle_end_extraction(struct co_bundle *bundle);

/* Where the first bundle of either kind starts within `data`, or NULL. For sections that hold many. */
const void *co_bundle_find(const void *data, size_t size);
