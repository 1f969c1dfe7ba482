/*
 * first_product COLUMNS: starts ggml, multiplies once, and prints the CPU seconds and peak KiB that the process has
 * taken by then. ggml has a kernel of its own for one column, and hands many to rocBLAS.
 */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "product.h"

enum {
    SIDE = 64
};

static long peak_kib(void)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof(line), status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            return strtol(line + 6, NULL, 10);
    require(false, "cannot read the peak of memory");
    return 0;
}

int main(int argc, char **argv)
{
    static float weights[SIDE][SIDE], activations[SIDE][SIDE], results[SIDE][SIDE];
    int columns = argc == 2 ? atoi(argv[1]) : 0;
    require(columns >= 1 && columns <= SIDE, "expected a count of columns from 1 to 64");
    for (int i = 0; i < SIDE; i++) {
        for (int k = 0; k < SIDE; k++) {
            weights[i][k] = i + 1;
            activations[i][k] = i + 2;
        }
    }

    multiply(open_rocm_backend(), (struct shape){GGML_TYPE_F32, SIDE, SIDE, columns}, weights, activations[0],
             results[0]);
    for (int column = 0; column < columns; column++)
        for (int row = 0; row < SIDE; row++)
            require(results[column][row] == SIDE * (row + 1) * (column + 2), "the product is wrong");
    printf("%f %ld\n", (double)clock() / CLOCKS_PER_SEC, peak_kib());
    fflush(stdout);
    _exit(0);
}
