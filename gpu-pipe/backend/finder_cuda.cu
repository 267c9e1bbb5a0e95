#include "gpu-pipe/backend/streams.cuh"
#include "gpu-pipe/finders/team.cuh"

/* A large batch goes in pieces, and is searched by a warp an event. A small batch cannot fill the GPU: it is
 * read where it lies, by a team an event. */
enum { BLOCK_EVENTS_MAX = 16, SMALL_BATCH_EVENTS = 1024, SMALL_BATCH_WARPS = 4 };

/* Lone warps that a multiprocessor is to hold, which limits their registers. */
enum { RESIDENT_WARPS = 25 };

typedef piece<struct hit, ring_slot> rich_piece;

struct find_arguments {
    finder_tables tables;
    crowded_list crowded;
};

/* Only the cache lines with rings cross PCIe. They go whole, or the host would have to read them first. */
static __device__ void rings_send(ring_slot *to, const ring_slot *from)
{
    if (threadIdx.x <= (from->count | (CACHE_LINE_BYTES / sizeof(uint4) - 1)))
        ((uint4 *)to)[threadIdx.x] = ((const uint4 *)from)[threadIdx.x];
}

static __device__ __forceinline__ void list_crowded(const crowded_list &list, const ring_slot *slot)
{
    const unsigned place = atomicAdd(list.counts, 1);
    list.events[place] = slot - list.slots;
    if (!place)
        *list.is_used = true;
}

#define BATCH_BOUNDS(warps) __launch_bounds__((warps)*LANES, (warps) == 1 ? RESIDENT_WARPS : 1)

template <int FINDER, int WARPS>
static __global__ BATCH_BOUNDS(WARPS) void find_batch(const __grid_constant__ find_arguments arguments,
                                                      rich_piece piece)
{
    __shared__ finder_scratch<FINDER, WARPS> scratch;
    unsigned first = blockIdx.x * piece.block_events, events = min(piece.count - first, piece.block_events);
    /* In one read, as it crosses PCIe. */
    unsigned starts = piece.first_hit[first + min(lane_index(), events)] - piece.skipped_hits;
    ROLLED
    for (unsigned event = 0; event < events; event++) {
        unsigned start = lanes_pick(starts, event), hit_count = lanes_pick(starts, event + 1) - start;
        const bool is_small = hit_count <= find_hits_max(FINDER, &arguments.tables);
        hit_count = is_small ? hit_count : 0;
        ROLLED
        for (unsigned i = threadIdx.x; i < hit_count; i += WARPS * LANES)
            scratch.words[i] = ((const int *)piece.hits)[start + i];
        if (threadIdx.x < sizeof(scratch.rings) / sizeof(uint2))
            ((uint2 *)&scratch.rings)[threadIdx.x] = {};
        team_sync({0, WARPS});
        find_event<FINDER, WARPS>(arguments.tables, &scratch, hit_count);
        if (__builtin_expect(!threadIdx.x && (!is_small || scratch.rings.has_more), false)) {
            scratch.rings.has_more = true; /* this thread sends it */
            if (FINDER == FINDER_MULTI)
                list_crowded(arguments.crowded, &piece.results[first + event]);
        }
        rings_send(&piece.results[first + event], &scratch.rings);
        lanes_sync();
    }
}

int cuda_find(struct cuda_streams *cuda, int finder, const struct finder_tables *host_tables,
              const struct event_batch *batch, struct ring_slot *rings)
{
#define KERNELS(id, ...) {find_batch<id, 1>, find_batch<id, SMALL_BATCH_WARPS>},
    static const struct {
        void (*large)(find_arguments, rich_piece), (*small)(find_arguments, rich_piece);
    } kernels[] = {FINDERS(KERNELS)};

    finder_tables tables = *host_tables;
    tables.tube = (const finder_tube *)cuda->tables;
    if (!batch->count)
        return 0;
    if (finder == FINDER_POMH)
        return pomh_run(tables, cuda->stream[0], batch, rings);
    int status = crowded_prepare(cuda, batch, rings);
    if (status)
        return status;

    /* Crowded events are read where they lie, so a batch that is mostly theirs is not copied. */
    const find_arguments arguments = {tables, cuda->crowded};
    const size_t hits = batch->first_hit[batch->count] - batch->first_hit[0];
    if (batch->count > SMALL_BATCH_EVENTS && hits <= batch->count * SMALL_HITS_MAX) {
        status = run_pieces(cuda, kernels[finder].large, arguments, BLOCK_EVENTS_MAX, batch, rings);
    } else {
        rich_piece all = {(unsigned)batch->count, 1, batch->first_hit, batch->flaw, batch->hits, 0, rings};
        kernels[finder].small<<<all.count, SMALL_BATCH_WARPS * LANES, 0, cuda->stream[0]>>>(arguments, all);
        CUDA_TRY(cudaGetLastError());
        CUDA_TRY(cudaStreamSynchronize(cuda->stream[0]));
    }
    return status || !*cuda->crowded.is_used ? status : crowded_run(cuda, tables, batch, rings);
}
