#pragma once

/* hip-run's own exit statuses, which are those of env(1). */
enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};
