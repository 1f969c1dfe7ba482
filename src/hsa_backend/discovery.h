#pragma once

#include "hsa_backend/agent.h"

/* Starts ROCr and fills hb_agents. */
enum hb_status hb_agents_discover(void);
