#pragma once

/*
 * Returns in a child, which is set up to be traced. The parent waits for it, writes the timeline to `path`, prints the
 * summary, and ends as the child did.
 */
void trace_rest_of_process(const char *path);
