/* Prints results as cmocka does. The NVIDIA platform uses this, so that its tests need nothing but CUDA's toolkit. */
#include <stdio.h>

#include "internal.h"

void report_cases(const char *name, const struct test_case *cases, size_t count, struct result (*run)(size_t index))
{
    static const char *const labels[VERDICT_COUNT] = {"       OK ", "  SKIPPED ", "  SKIPPED ", "  FAILED  "};
    (void)name;
    for (size_t i = 0; i < count; i++) {
        printf("[ RUN      ] %s\n", cases[i].name);
        struct result result = run(i);
        if (result.verdict == VERDICT_FAILED)
            printf("[  ERROR   ] --- %s\n", result.text);
        printf("[%s] %s\n", labels[result.verdict], cases[i].name);
    }
}
