#include "role.h"

#include "../decode.h"

#include <fnmatch.h>

/* The first pattern that matches decides. */
static const struct {
    const char *pattern;
    enum role role;
} roles[] = {
    {"s_getpc_*", ROLE_GET_PC},
    {"s_@(swappc|call)_*", ROLE_CALL},
    {"s_setpc_*", ROLE_SET_PC},
    {"s_cbranch_scc?", ROLE_BRANCH_ON_SCC},
    {"s_cbranch_vcc*", ROLE_BRANCH_ON_VCC},
    {"s_?(c)branch*", ROLE_BRANCH},
    {"s_endpgm*", ROLE_END},
    {"s_barrier", ROLE_BARRIER},
    {"s_barrier_signal*", ROLE_BARRIER_SIGNAL},
    {"s_barrier_wait", ROLE_BARRIER_WAIT},
    {"ds_gws_*", ROLE_GRID_SYNC},
    {"s_waitcnt", ROLE_WAIT},
    {"s_wait@(cnt_vscnt|_storecnt)", ROLE_WAIT_FOR_STORES},
    {"s_wait_storecnt_dscnt", ROLE_WAIT_FOR_BOTH},
    {"s_wait_idle", ROLE_WAIT_FOR_ALL},
    {"@(buffer|global)_@(wb|inv|gl1_inv)*", ROLE_CACHE},
    {"s_dcache_inv*", ROLE_CACHE},
    {"s_@(wait|[gs]etreg|sendmsg|sleep|set_gpr|mem*time)*", ROLE_OTHER},
    {"ds_bpermute_b32", ROLE_SHUFFLE},
    {"ds_@(?(b)permute|swizzle)_*", ROLE_REARRANGE},
    {"?_@(mov|swap)rel*", ROLE_RELATIVE},
    {"?_@(cmp|bitcmp)*", ROLE_COMPARE},
    {"v_readlane_*", ROLE_READ_LANE},
    {"v_writelane_*", ROLE_WRITE_LANE},
    {"?_?(dual_|pk_)@(mov_b|readfirstlane|accvgpr)*", ROLE_COPY},
    {"?_?(dual_)@(add|add3|lshl*_add|mad*)_*[iu]@(24|32|64)", ROLE_SUM},
    {"?_?(dual_|pk_)@(and|or|xor|not|lsh|ashr|bf[ei]_|align|perm|swap|pack|cndmask|cselect|cmov|bitop)*",
     ROLE_REARRANGE},
};

static enum role classify(const struct instruction *instruction)
{
    if (isa_is_refused(instruction))
        return ROLE_OTHER;
    for (size_t i = 0; i < ISA_COUNT(roles); i++) {
        if (fnmatch(roles[i].pattern, instruction->opcode->name, FNM_EXTMATCH) == 0)
            return roles[i].role;
    }
    if (instruction->encoding == ENCODING_SOPP || instruction->opcode->form == FORM_NO_OPERANDS)
        return ROLE_OTHER;
    return instruction->encoding == ENCODING_SMEM || instruction->encoding >= ENCODING_DS ? ROLE_MEMORY
                                                                                          : ROLE_ARITHMETIC;
}

enum role isa_find_role(const struct instruction *instruction)
{
    enum role role = classify(instruction);

    atomic_store_explicit(&((struct instruction *)instruction)->role, role, memory_order_relaxed);
    return role;
}

bool isa_waits_for_all_stores(const struct target *target, const struct instruction *instruction)
{
    enum role role = role_of(instruction);
    uint32_t counts = instruction->immediate;

    if (role == ROLE_WAIT_FOR_STORES || role == ROLE_WAIT_FOR_BOTH)
        return field(role == ROLE_WAIT_FOR_BOTH ? counts >> 8 : counts, 5, 0) == 0;
    if (role == ROLE_WAIT && target->generation == 9)
        return field(counts, 15, 14) == 0 && field(counts, 3, 0) == 0;
    return role == ROLE_WAIT_FOR_ALL || (role == ROLE_WAIT && target->generation >= 12);
}
