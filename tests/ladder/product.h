/* One matrix product through ggml's public API. A failure ends the program. */
#pragma once

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <stdio.h>
#include <stdlib.h>

struct shape {
    enum ggml_type weight_type;
    int depth;
    int rows;
    int columns;
};

static inline void require(bool holds, const char *problem)
{
    if (!holds) {
        fprintf(stderr, "%s\n", problem);
        exit(2);
    }
}

static inline ggml_backend_t open_rocm_backend(void)
{
    ggml_backend_load_all();
    ggml_backend_t backend = ggml_backend_init_by_name("ROCm0", NULL);
    require(backend, "ggml has no device ROCm0");
    return backend;
}

/* results[column][row] is the sum over k of weights[row][k] * activations[column][k]. */
static inline void multiply(ggml_backend_t backend, struct shape shape, const void *weights, const float *activations,
                            float *results)
{
    struct ggml_context *context = ggml_init(
        (struct ggml_init_params){.mem_size = 3 * ggml_tensor_overhead() + ggml_graph_overhead(), .no_alloc = true});
    struct ggml_tensor *left = ggml_new_tensor_2d(context, shape.weight_type, shape.depth, shape.rows);
    struct ggml_tensor *right = ggml_new_tensor_2d(context, GGML_TYPE_F32, shape.depth, shape.columns);
    struct ggml_tensor *product = ggml_mul_mat(context, left, right);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);

    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend);
    require(buffer, "cannot allocate the tensors");
    ggml_backend_tensor_set(left, weights, 0, ggml_nbytes(left));
    ggml_backend_tensor_set(right, activations, 0, ggml_nbytes(right));
    require(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS, "cannot compute the graph");
    ggml_backend_tensor_get(product, results, 0, ggml_nbytes(product));
    ggml_backend_buffer_free(buffer);
    ggml_free(context);
}
