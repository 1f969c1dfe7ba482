/* How much scratch memory ROCr leaves with a queue between kernels. ROCr tells from 6.4 on. */
#pragma once

#include "hsa_backend/agent.h"

/* HB_UNSUPPORTED, which is not logged, from an older ROCr. */
enum hb_status hb_scratch_limits(const struct hb_agent *agent, uint64_t *current, uint64_t *most);
/* Only where hb_scratch_limits() answers. */
enum hb_status hb_scratch_limit_set(const struct hb_agent *agent, size_t bytes);
