// Heat spreads over a torus that MPI ranks on one machine share out in bands of rows, one GPU for each rank.
// The ranks swap IPC handles once. After that a rank copies its neighbours' edge rows from their GPUs to its own, and
// MPI only keeps the ranks in step.
//
//   mpirun -n 2 halo
#include "check.h"

#include <hip/hip_runtime.h>
#include <mpi.h>
#include <string.h>

constexpr int columns = 128;
constexpr int band_rows = 8;
constexpr int steps = 20;
constexpr size_t row_size = columns * sizeof(int);

// A rank's rows, between a copy of the row above them and a copy of the row below: the halos.
struct Band {
    int rows[band_rows + 2][columns];
};

static int initial_heat(int row, int column)
{
    return (row * 7 + column) % 37 == 0 ? 1000000 + row : 0;
}

__host__ __device__ inline int next_heat(const int *above, const int *row, const int *below, int column)
{
    int beside = row[(column + 1) % columns] + row[(column + columns - 1) % columns];
    return ((4 * row[column]) + above[column] + below[column] + beside) / 8;
}

__global__ void spread(const Band *before, Band *after)
{
    int row = blockIdx.x + 1;
    int column = threadIdx.x;
    after->rows[row][column] = next_heat(before->rows[row - 1], before->rows[row], before->rows[row + 1], column);
}

// Gives `bands` to one rank, and maps those of another.
static Band *map_neighbour(Band *bands, int to, int from)
{
    hipIpcMemHandle_t handle;
    CHECK(hipIpcGetMemHandle(&handle, bands));
    MPI_Sendrecv_replace(&handle, sizeof(handle), MPI_BYTE, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    void *mapped = nullptr;
    CHECK(hipIpcOpenMemHandle(&mapped, handle, hipIpcMemLazyEnablePeerAccess));
    return static_cast<Band *>(mapped);
}

static void wait_for_all_gpus()
{
    CHECK(hipDeviceSynchronize());
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run_on_gpu(Band *band, int rank, int ranks)
{
    // Even steps read the first band and write the second; odd steps go the other way.
    Band *bands = nullptr;
    CHECK(hipMalloc(&bands, 2 * sizeof(Band)));
    CHECK(hipMemcpy(bands, band, sizeof(Band), hipMemcpyHostToDevice));
    int previous = (rank + ranks - 1) % ranks;
    int next = (rank + 1) % ranks;
    Band *above = map_neighbour(bands, next, previous);
    Band *below = next == previous ? above : map_neighbour(bands, previous, next);

    for (int step = 0; step < steps; step++) {
        int now = step % 2;
        wait_for_all_gpus();
        CHECK(hipMemcpyAsync(bands[now].rows[0], above[now].rows[band_rows], row_size, hipMemcpyDeviceToDevice));
        CHECK(hipMemcpyAsync(bands[now].rows[band_rows + 1], below[now].rows[1], row_size, hipMemcpyDeviceToDevice));
        spread<<<band_rows, columns>>>(&bands[now], &bands[1 - now]);
        CHECK(hipGetLastError());
    }
    CHECK(hipMemcpy(band->rows[1], bands[steps % 2].rows[1], band_rows * row_size, hipMemcpyDeviceToHost));

    // Memory may be freed only when no other process has it open.
    CHECK(hipIpcCloseMemHandle(above));
    if (below != above)
        CHECK(hipIpcCloseMemHandle(below));
    wait_for_all_gpus();
    CHECK(hipFree(bands));
}

typedef int Row[columns];

static Row *allocate_rows(int count)
{
    auto *rows = static_cast<Row *>(calloc(count, sizeof(Row)));
    if (!rows)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return rows;
}

static int check_against_cpu(const Row *from_gpus, int rows)
{
    Row *before = allocate_rows(rows);
    Row *after = allocate_rows(rows);
    for (int i = 0; i < rows * columns; i++)
        before[i / columns][i % columns] = initial_heat(i / columns, i % columns);
    for (int step = 0; step < steps; step++) {
        for (int row = 0; row < rows; row++) {
            for (int column = 0; column < columns; column++)
                after[row][column] =
                    next_heat(before[(row + rows - 1) % rows], before[row], before[(row + 1) % rows], column);
        }
        memcpy(before, after, rows * row_size);
    }
    int status = check_result(from_gpus, before, rows * row_size);
    free(before);
    free(after);
    return status;
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks < 2) {
        fprintf(stderr, "This needs two ranks or more: mpirun -n 2 %s\n", argv[0]);
        MPI_Finalize();
        return 2;
    }

    int gpus = 0;
    CHECK(hipGetDeviceCount(&gpus));
    CHECK(hipSetDevice(rank % gpus));
    printf("Rank %d of %d uses GPU %d of %d.\n", rank, ranks, rank % gpus, gpus);

    Band band = {};
    for (int i = 0; i < band_rows * columns; i++)
        band.rows[1 + (i / columns)][i % columns] = initial_heat((rank * band_rows) + (i / columns), i % columns);
    run_on_gpu(&band, rank, ranks);

    Row *all = allocate_rows(ranks * band_rows);
    MPI_Gather(band.rows[1], band_rows * columns, MPI_INT, all, band_rows * columns, MPI_INT, 0, MPI_COMM_WORLD);
    int status = rank == 0 ? check_against_cpu(all, ranks * band_rows) : EXIT_SUCCESS;
    free(all);
    MPI_Finalize();
    return status;
}
