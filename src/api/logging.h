#pragma once

/* Puts AMD_LOG_LEVEL and its companions in force, once. The options are loaded. */
void logging_configure(void);
