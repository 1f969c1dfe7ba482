// RCCL's all-reduce, all-gather and send/receive, against values computed on the host.
//
//   collectives N           one process drives N GPUs
//   mpirun collectives      each rank drives one
//   mpirun collectives apart    the same, but RCCL takes each rank for another machine, and so uses its network
#include <hip/hip_runtime_api.h>
#include <mpi.h>
#include <rccl/rccl.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// RCCL picks its protocol by a message's size. Neither count divides among the ranks.
constexpr size_t counts[] = {101, 100003};

struct Rank {
    int number, peers;
    ncclComm_t communicator;
    hipStream_t stream;
    float *input, *output;
};

struct Collective {
    const char *name;
    bool gathers;
    void (*start)(const Rank &, size_t count);
    float (*expected)(const Rank &, size_t count, size_t index);
};

static void must(hipError_t error)
{
    if (error != hipSuccess) {
        printf("HIP gave %s\n", hipGetErrorName(error));
        exit(1);
    }
}

static void must(ncclResult_t result)
{
    if (result != ncclSuccess) {
        printf("RCCL gave %s\n", ncclGetErrorString(result));
        exit(1);
    }
}

// Small whole numbers, so that a sum is exact in any order.
static float input_of(int rank, size_t index)
{
    return 1 + (index * (2 * rank + 3) + 1000 * rank) % 65521;
}

static int previous(const Rank &rank)
{
    return (rank.number + rank.peers - 1) % rank.peers;
}

static const Collective collectives[] = {
    {"all-reduce", false,
     [](const Rank &rank, size_t count) {
         must(ncclAllReduce(rank.input, rank.output, count, ncclFloat, ncclSum, rank.communicator, rank.stream));
     },
     [](const Rank &rank, size_t, size_t index) {
         float sum = 0;
         for (int peer = 0; peer < rank.peers; peer++)
             sum += input_of(peer, index);
         return sum;
     }},
    {"all-gather", true,
     [](const Rank &rank, size_t count) {
         must(ncclAllGather(rank.input, rank.output, count, ncclFloat, rank.communicator, rank.stream));
     },
     [](const Rank &, size_t count, size_t index) { return input_of(index / count, index % count); }},
    {"send/receive", false,
     [](const Rank &rank, size_t count) {
         must(ncclSend(rank.input, count, ncclFloat, (rank.number + 1) % rank.peers, rank.communicator, rank.stream));
         must(ncclRecv(rank.output, count, ncclFloat, previous(rank), rank.communicator, rank.stream));
     },
     [](const Rank &rank, size_t, size_t index) { return input_of(previous(rank), index); }},
};

static std::vector<Rank> ranks_of_one_process(int gpus)
{
    std::vector<ncclComm_t> communicators(gpus);
    must(ncclCommInitAll(communicators.data(), gpus, nullptr));
    std::vector<Rank> ranks;
    for (int gpu = 0; gpu < gpus; gpu++)
        ranks.push_back({gpu, gpus, communicators[gpu], nullptr, nullptr, nullptr});
    return ranks;
}

static Rank rank_of_mpi(bool apart)
{
    Rank rank = {};
    MPI_Comm_rank(MPI_COMM_WORLD, &rank.number);
    MPI_Comm_size(MPI_COMM_WORLD, &rank.peers);
    if (apart)
        setenv("NCCL_HOSTID", ("machine-" + std::to_string(rank.number)).c_str(), 1);

    ncclUniqueId id;
    must(hipSetDevice(rank.number));
    if (rank.number == 0)
        must(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof(id), MPI_BYTE, 0, MPI_COMM_WORLD);
    must(ncclCommInitRank(&rank.communicator, rank.peers, id, rank.number));
    return rank;
}

static bool run(const Collective &collective, std::vector<Rank> &ranks, size_t count)
{
    std::vector<float> input(count), output(count * (collective.gathers ? ranks[0].peers : 1));
    for (Rank &rank : ranks) {
        for (size_t i = 0; i < count; i++)
            input[i] = input_of(rank.number, i);
        must(hipSetDevice(rank.number));
        must(hipMalloc(&rank.input, input.size() * sizeof(float)));
        must(hipMalloc(&rank.output, output.size() * sizeof(float)));
        must(hipMemcpy(rank.input, input.data(), input.size() * sizeof(float), hipMemcpyHostToDevice));
        must(hipMemcpy(rank.output, output.data(), output.size() * sizeof(float), hipMemcpyHostToDevice));
    }
    must(ncclGroupStart());
    for (const Rank &rank : ranks)
        collective.start(rank, count);
    must(ncclGroupEnd());
    for (const Rank &rank : ranks)
        must(hipStreamSynchronize(rank.stream));

    bool passed = true;
    for (const Rank &rank : ranks) {
        must(hipMemcpy(output.data(), rank.output, output.size() * sizeof(float), hipMemcpyDeviceToHost));
        size_t wrong = 0;
        for (size_t i = 0; i < output.size(); i++)
            wrong += output[i] != collective.expected(rank, count, i);
        printf("%s of %zu, rank %d of %d, %zu wrong: %s\n", collective.name, count, rank.number, rank.peers, wrong,
               wrong ? "FAIL" : "OK");
        passed &= !wrong;
        must(hipFree(rank.input));
        must(hipFree(rank.output));
    }
    return passed;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int gpus = argc > 1 ? atoi(argv[1]) : 0;
    if (!gpus)
        MPI_Init(&argc, &argv);
    std::vector<Rank> ranks = gpus ? ranks_of_one_process(gpus) : std::vector<Rank>{rank_of_mpi(argc > 1)};
    for (Rank &rank : ranks) {
        must(hipSetDevice(rank.number));
        must(hipStreamCreate(&rank.stream));
    }

    bool passed = true;
    for (size_t count : counts)
        for (const Collective &collective : collectives)
            passed &= run(collective, ranks, count);

    for (const Rank &rank : ranks) {
        must(ncclCommDestroy(rank.communicator));
        must(hipStreamDestroy(rank.stream));
    }
    if (!gpus)
        MPI_Finalize();
    return passed ? 0 : 1;
}
