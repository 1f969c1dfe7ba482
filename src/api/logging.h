#pragma once

/* Puts AMD_LOG_LEVEL and its companions in force. It is called once, when the options are loaded. */
void logging_configure(void);
