#include "debugger/symbols/shared_memory.h"

#include <stdlib.h>
#include <string.h>

#include "debugger/symbols/alignment.h"

#define MAX_CANDIDATES 64
#define MAX_OPTIONAL 12 /* Each doubles the work. */

/* The variables that one kernel may use: its own, and then those of no kernel. A choice has a bit for each. */
struct candidates {
    const struct co_kernel *kernel;
    struct shared_variable *items[MAX_CANDIDATES];
    size_t own_count;
    size_t count;
    uint64_t in_all;  /* Of the choices that have the kernel's size. */
    uint64_t in_some; /* Likewise. */
    bool settles;     /* The second round, which knows how many kernels use each variable. */
    bool has_one_common_variable;
};

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

/* The compiler aligns a variable to its size, up to the widest access. */
static uint64_t alignment_of(const struct shared_variable *variable)
{
    uint64_t alignment = 1;

    while (alignment < variable->size && alignment < WIDEST_ACCESS)
        alignment *= 2;
    return variable->alignment > alignment ? variable->alignment : alignment;
}

/* The least padding wins, then the largest alignment, the largest size and the first name. */
static bool goes_before(const struct shared_variable *a, const struct shared_variable *b, uint64_t end)
{
    if (round_up(end, alignment_of(a)) != round_up(end, alignment_of(b)))
        return round_up(end, alignment_of(a)) < round_up(end, alignment_of(b));
    if (alignment_of(a) != alignment_of(b))
        return alignment_of(a) > alignment_of(b);
    return a->size != b->size ? a->size > b->size : strcmp(a->symbol, b->symbol) < 0;
}

/* Packs the chosen variables into one block that starts at or after `end`. Returns the end of that block. */
static uint64_t pack(const struct candidates *candidates, uint64_t choice, uint64_t end, uint64_t *offsets)
{
    for (uint64_t rest = choice; rest; rest &= rest - 1)
        end = round_up(end, alignment_of(candidates->items[__builtin_ctzll(rest)]));
    while (choice) {
        unsigned best = __builtin_ctzll(choice);
        for (uint64_t rest = choice; rest; rest &= rest - 1) {
            if (goes_before(candidates->items[__builtin_ctzll(rest)], candidates->items[best], end))
                best = __builtin_ctzll(rest);
        }
        offsets[best] = round_up(end, alignment_of(candidates->items[best]));
        end = offsets[best] + candidates->items[best]->size;
        choice &= ~(UINT64_C(1) << best);
    }
    return end;
}

/*
 * The block's size is rounded up to the alignment of one of its variables, or to that of the dynamic shared memory
 * after it. The latter is not recorded, and neither does every code object say whether there is any.
 */
static bool has_size(const struct candidates *candidates, uint64_t choice, uint64_t end)
{
    uint64_t size = candidates->kernel->group_size;
    uint64_t largest = candidates->kernel->hidden_mask >> CO_HIDDEN_DYNAMIC_LDS_SIZE & 1 ? size : WIDEST_ACCESS;

    for (; choice; choice &= choice - 1) {
        uint64_t alignment = candidates->items[__builtin_ctzll(choice)]->alignment;
        largest = alignment > largest ? alignment : largest;
    }
    for (uint64_t alignment = 1; alignment <= largest; alignment *= 2) {
        if (round_up(end, alignment) == size)
            return true;
    }
    return false;
}

/* `common` are the chosen variables that lie in a block of their own before the rest. */
static void try_layout(struct candidates *candidates, uint64_t choice, uint64_t common, bool is_in_doubt)
{
    uint64_t offsets[MAX_CANDIDATES] = {0};
    uint64_t end = pack(candidates, choice & ~common, pack(candidates, common, 0, offsets), offsets);

    if (!choice || !has_size(candidates, choice, end))
        return;
    candidates->in_all &= choice;
    candidates->in_some |= choice;
    for (uint64_t rest = candidates->settles ? choice : 0; rest; rest &= rest - 1) {
        struct shared_variable *variable = candidates->items[__builtin_ctzll(rest)];
        uint64_t offset = offsets[__builtin_ctzll(rest)];
        variable->is_in_doubt |= is_in_doubt || (variable->has_offset && variable->offset != offset);
        variable->has_offset = true;
        variable->offset = offset;
    }
}

/* A variable that several kernels reach through a call may be put first, so that it has one offset in all of them. */
static bool may_be_common(const struct shared_variable *variable, bool users_are_known)
{
    return variable->scope >= SHARED_IN_CALLED_FUNCTION && (!users_are_known || variable->possible_users > 1);
}

static void try_choice(struct candidates *candidates, uint64_t choice)
{
    uint64_t common = 0;
    bool is_surely_common = false;

    for (size_t i = candidates->own_count; i < candidates->count; i++) {
        const struct shared_variable *variable = candidates->items[i];
        if (!(choice >> i & 1) || !may_be_common(variable, candidates->settles))
            continue;
        common |= UINT64_C(1) << i;
        is_surely_common = candidates->settles && candidates->has_one_common_variable &&
                           variable->scope == SHARED_IN_CALLED_FUNCTION && variable->sure_users > 1;
    }
    bool is_in_doubt = __builtin_popcountll(common) > 1;
    if (common)
        try_layout(candidates, choice, common, is_in_doubt);
    if (!is_surely_common)
        try_layout(candidates, choice, 0, is_in_doubt);
}

/* Tries every choice that has the first `fixed` candidates. Returns whether one has the kernel's size. */
static bool try_choices(struct candidates *candidates, size_t fixed, size_t optional)
{
    for (uint64_t some = 0; optional <= MAX_OPTIONAL && some < UINT64_C(1) << optional; some++)
        try_choice(candidates, ((UINT64_C(1) << fixed) - 1) | some << fixed);
    return candidates->in_some != 0;
}

/* Adds the owner's variables that take at most `room` bytes. False if there are too many, or one's shape is unknown. */
static bool add_candidates(struct candidates *candidates, const struct shared_variables *variables,
                           const struct co_kernel *owner, uint64_t room)
{
    for (size_t i = 0; i < variables->count; i++) {
        struct shared_variable *variable = &variables->items[i];
        if (variable->kernel != owner || variable->size > room)
            continue;
        if (!variable->alignment || candidates->count == MAX_CANDIDATES - 1)
            return false;
        candidates->items[candidates->count++] = variable;
    }
    return true;
}

/* False if the kernel's layout cannot be found. */
static bool find_layouts(struct candidates *candidates, const struct shared_variables *variables)
{
    uint64_t size = candidates->kernel->group_size;
    uint64_t own_size = 0;

    if (!add_candidates(candidates, variables, candidates->kernel, size))
        return false;
    size_t own = candidates->own_count = candidates->count;
    for (size_t i = 0; i < own; i++)
        own_size += candidates->items[i]->size;

    /* Its own variables having the size does not rule others out, since those may lie in what looks like padding. */
    if (own_size <= size) {
        if (!add_candidates(candidates, variables, NULL, size - own_size))
            return false;
        if (try_choices(candidates, own, candidates->count - own))
            return true;
    }
    candidates->count = own;
    return add_candidates(candidates, variables, NULL, size) && try_choices(candidates, 0, candidates->count);
}

static void place_for_kernel(struct candidates candidates, const struct shared_variables *variables)
{
    if (find_layouts(&candidates, variables)) {
        for (size_t i = candidates.own_count; i < candidates.count && !candidates.settles; i++) {
            candidates.items[i]->sure_users += candidates.in_all >> i & 1;
            candidates.items[i]->possible_users += candidates.in_some >> i & 1;
        }
        return;
    }
    for (size_t i = 0; i < variables->count; i++) {
        struct shared_variable *variable = &variables->items[i];
        if (!variable->kernel && variable->size <= candidates.kernel->group_size) {
            variable->is_in_doubt = true;
            variable->possible_users += !candidates.settles;
        }
    }
}

void shared_variables_place(struct shared_variables *variables, const struct co_object *object)
{
    for (int round = 0; round < 2; round++) {
        struct candidates candidates = {.in_all = UINT64_MAX, .settles = round == 1};
        size_t common = 0;
        for (size_t i = 0; i < variables->count; i++)
            common += may_be_common(&variables->items[i], true);
        candidates.has_one_common_variable = common == 1;

        for (size_t i = 0; i < co_object_kernel_count(object); i++) {
            candidates.kernel = co_object_kernel(object, i);
            if (candidates.kernel->group_size > 0)
                place_for_kernel(candidates, variables);
        }
    }
    for (struct shared_variable *variable = variables->items; variables->count--; variable++) {
        if (variable->has_offset && !variable->is_in_doubt)
            expression_set_shared_offset(&variable->location, variable->offset);
        else
            expression_empty(&variable->location);
        free(variable->symbol);
    }
    free(variables->items);
}
