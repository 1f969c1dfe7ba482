/* Sends the calls that one loaded library makes of another's function elsewhere. Nobody else's calls change. */
#pragma once

/* For each library whose path contains `library`. Gives the number of places that changed. */
unsigned redirect(const char *library, const char *function, void *replacement);
