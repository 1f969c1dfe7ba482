/*
 * Quantised matrix products on ggml's ROCm backend. test-backend-ops reads its inputs back from the device, so some of
 * its cases pass when no kernel runs. Here the expected values come from host arrays that the device never writes.
 */
#include <math.h>
#include <stdio.h>

#include "product.h"

enum {
    DEPTH = 512,
    ROWS = 96,
    MAX_COLUMNS = 64,
    ACTIVATION_BLOCK = 32,
};

/* Of the results' root mean square. The kernels keep some sums and scales as halves. */
#define TOLERANCE 0.01

static float weights[ROWS][DEPTH];
static float activations[MAX_COLUMNS][DEPTH];
static float results[MAX_COLUMNS][ROWS];
static char quantised[sizeof(weights)];

/* The backend quantises activations to 8 bits. These lose nothing by it. */
static void choose_activations(void)
{
    for (int column = 0; column < MAX_COLUMNS; column++)
        for (int k = 0; k < DEPTH; k++)
            activations[column][k] = k % ACTIVATION_BLOCK == column % ACTIVATION_BLOCK ? 127 : lrand48() % 255 - 127;
}

/* Leaves in `weights` what the blocks in `quantised` stand for. */
static void choose_weights(enum ggml_type type)
{
    for (int row = 0; row < ROWS; row++)
        for (int k = 0; k < DEPTH; k++)
            weights[row][k] = (float)(2 * drand48() - 1);
    ggml_quantize_chunk(type, weights[0], quantised, 0, ROWS, DEPTH, NULL);
    ggml_get_type_traits(type)->to_float(quantised, weights[0], (int64_t)ROWS * DEPTH);
}

static double largest_relative_error(int columns)
{
    double largest = 0;
    double squares = 0;
    for (int column = 0; column < columns; column++) {
        for (int row = 0; row < ROWS; row++) {
            double expected = 0;
            for (int k = 0; k < DEPTH; k++)
                expected += (double)weights[row][k] * activations[column][k];
            double error = fabs(results[column][row] - expected);
            largest = isnan(error) ? INFINITY : fmax(largest, error);
            squares += expected * expected;
        }
    }
    return largest / sqrt(squares / (columns * ROWS));
}

int main(void)
{
    static const enum ggml_type types[] = {GGML_TYPE_Q4_0, GGML_TYPE_Q8_0, GGML_TYPE_Q4_K, GGML_TYPE_Q6_K};
    /* The first two take the matrix-vector kernels, and the last the matrix-matrix ones. */
    static const int widths[] = {1, 5, MAX_COLUMNS};
    ggml_backend_t backend = open_rocm_backend();
    bool passed = true;

    srand48(1);
    choose_activations();
    for (size_t t = 0; t < sizeof(types) / sizeof(types[0]); t++) {
        for (size_t w = 0; w < sizeof(widths) / sizeof(widths[0]); w++) {
            choose_weights(types[t]);
            multiply(backend, (struct shape){types[t], DEPTH, ROWS, widths[w]}, quantised, activations[0], results[0]);
            double error = largest_relative_error(widths[w]);
            printf("%s, %d columns, error %.2g: %s\n", ggml_type_name(types[t]), widths[w], error,
                   error <= TOLERANCE ? "OK" : "FAIL");
            passed &= error <= TOLERANCE;
        }
    }
    ggml_backend_free(backend);
    return passed ? 0 : 1;
}
