/* --check and --trace: hip-run stays as the command's parent, and judges at the end what was seen of it. */
#pragma once

#include <stdbool.h>

/*
 * Returns in a child, which is set up to be traced to the file `trace` (or NULL) and to be checked. The parent waits
 * for it and ends as it did, but never with success if a process had an error or was out of reach.
 */
void watch_rest_of_process(const char *trace, bool check);
