/* Replaces a function for one loaded library alone, by rewriting that library's table of imports. */
#pragma once

/* For each library whose path contains `library`. Gives the number of places that changed. */
unsigned redirect(const char *library, const char *function, void *replacement);
