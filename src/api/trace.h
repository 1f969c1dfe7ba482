#pragma once

/* Adds the observers that turn calls into text: HIP_TRACE_API, the log of AMD_LOG_LEVEL, and the timeline. */
void trace_add_observers(void);
