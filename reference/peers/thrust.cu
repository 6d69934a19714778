/* The quantizers as a user of Thrust would write them: sort for the threshold, transform with the
 * formula or upper_bound to quantize, gather to restore. It owes the same bits as the others, so
 * what happens to one value, level or code is gpubench's own. Every pass over them is Thrust's. */
#include <gpubench/plugin.h>

#include <thrust/binary_search.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform.h>

#include "algorithms/quantize/task.h"
#include "quantize/formulas.h"
#include "quantize/levels.h"
#include "reference/quantize.h"

namespace {

/* Thrust's temporary memory. Its own allocations would be most of the time measured. */
struct arena {
    using value_type = char;
    char *start;
    size_t size, used;

    char *allocate(std::ptrdiff_t bytes) {
        char *memory = start + used;
        used += (bytes + 255) / 256 * 256;
        if (used > size)
            throw std::bad_alloc();
        return memory;
    }

    void deallocate(char *memory, size_t) {
        used = memory - start;
    }
};

struct sums {
    i64 squares[WIDE_LIMBS], shares[WIDE_LIMBS];
};

struct arrays {
    quantize_task task;
    const float *values;
    void *codes;
    float *restored, *code_values, *boundaries, *edges, *levels, *moved;
    u32 *keys;
    survey *found;
    progress *training;
    i64 *block_sums, *row_sums; /* one scan covers all blocks, so the rows' sums stay zero */
    mark *binade_ends;
    sums *totals;

    __device__ training_set set() const {
        return training_set_of(found, keys + task.count - found->above, block_sums, row_sums,
                               binade_ends);
    }
};

enum { MOST_BUFFERS = 20 };

struct peer {
    gb_device *device;
    arrays on_device;
    arena temporary;
    cudaStream_t stream;
    progress *host_progress;
    struct {
        gb_buffer *buffer;
        unsigned char start; /* the byte that a repetition finds in it */
    } buffers[MOST_BUFFERS];
    int buffer_count;

    auto policy() {
        return thrust::cuda::par_nosync(temporary).on(stream);
    }

    template <class Body> void for_each(i64 count, Body body) {
        thrust::for_each_n(policy(), thrust::counting_iterator<i64>(0), count, body);
    }

    template <class T> gb_status allocate(T *&pointer, i64 bytes, unsigned char start = 0xff) {
        auto &entry = buffers[buffer_count++];
        entry.start = start;
        if (gb_buffer_new(device, bytes, &entry.buffer))
            return gb_failure();
        pointer = static_cast<T *>(gb_buffer_native(entry.buffer));
        return GB_OK;
    }

    const gb_buffer *buffer_at(const void *pointer) const {
        int i = 0;
        while (gb_buffer_native(buffers[i].buffer) != pointer)
            i++;
        return buffers[i].buffer;
    }
};

__device__ void add_atomically(i64 *total, const wide &sum) {
    for (int i = 0; i < WIDE_LIMBS; i++)
        if (sum.limbs[i])
            global_add_i64(total + i, sum.limbs[i]);
}

/* The first index whose key is beyond the limit. */
__device__ i64 first_beyond(const u32 *keys, i64 count, u32 limit) {
    return thrust::upper_bound(thrust::seq, keys, keys + count, limit) - keys;
}

void find_threshold(peer &p) {
    arrays a = p.on_device;
    i64 count = a.task.count;
    thrust::transform(p.policy(), a.values, a.values + count, a.keys,
                      [] __device__(float x) { return extreme_key(x); });
    thrust::sort(p.policy(), a.keys, a.keys + count);
    p.for_each(1, [=] __device__(i64) {
        a.found->extreme = a.keys[count - 1];
        set_range(a.found, a.task.rank < 0 ? (float)a.task.threshold
                                           : f32_from_bits(a.keys[a.task.rank] >> 1));
        a.found->above = count - first_beyond(a.keys, count, extreme_key(a.found->threshold));
    });
}

void begin_training(peer &p) {
    arrays a = p.on_device;
    u32 *end = a.keys + a.task.count, *first = end - quantize_most_above(&a.task);
    thrust::transform(p.policy(), first, end, first, [] __device__(u32 key) { return key >> 1; });
    /* An item takes several blocks, to spare atomics. */
    const i64 item_blocks = 32, items = quantize_block_rows(&a.task) * SCAN_ROW / item_blocks;
    p.for_each(items, [=] __device__(i64 item) {
        wide squares = {};
        for (i64 i = 0; i < item_blocks; i++)
            a.block_sums[i * items + item] = sum_block(a.set(), i * items + item, &squares);
        add_atomically(a.totals->squares, squares);
    });
    thrust::exclusive_scan(p.policy(), a.block_sums, a.block_sums + items * item_blocks,
                           a.block_sums);
    p.for_each(BINADES, [=] __device__(i64 i) { a.binade_ends[i] = end_of_binade(a.set(), i); });
    p.for_each(a.task.levels,
               [=] __device__(i64 i) { a.levels[i] = first_level(a.set(), i, a.task.levels); });
}

void train(peer &p) {
    arrays a = p.on_device;
    p.for_each(a.task.levels, [=] __device__(i64 i) {
        wide error = {};
        training_set set = a.set();
        float lower = cell_edge(set, a.levels, i, a.task.levels);
        float upper = cell_edge(set, a.levels, i + 1, a.task.levels);
        a.moved[i] = moved_level(set, a.levels[i], lower, upper, mark_at(set, f32_bits(lower)),
                                 mark_at(set, f32_bits(upper)), &error);
        add_atomically(a.totals->shares, error);
    });
    p.for_each(1, [=] __device__(i64) {
        i64 done = (i64)a.training->iterations + 1;
        double error = take_squared_error(a.totals->squares, a.totals->shares);
        bool is_last = is_last_iteration(done, a.task.iterations, a.training->squared_error, error);
        *a.training = {(double)done, error, (double)is_last};
    });
    std::swap(p.on_device.levels, p.on_device.moved);
}

void make_tables(peer &p) {
    arrays a = p.on_device;
    p.for_each(a.task.bins, [=] __device__(i64 code) {
        quantizer q = quantizer_of(a.task.method, a.task.bins, a.found, a.levels);
        describe_code(q, (int)code, a.code_values, a.boundaries, a.edges);
        if (code <= POSITIVE_SIDE)
            a.found->scales[code] = scale_of(q, (int)code);
    });
}

template <class Code> void quantize_to(peer &p, Code *codes) {
    arrays a = p.on_device;
    const float *end = a.values + a.task.count;
    if (a.task.method == METHOD_UNIFORM)
        thrust::transform(p.policy(), a.values, end, codes, [=] __device__(float x) {
            return (Code)uniform_code(formula_of(METHOD_UNIFORM, a.task.bins, a.found, a.edges), x);
        });
    else if (a.task.method == METHOD_LOG)
        thrust::transform(p.policy(), a.values, end, codes, [=] __device__(float x) {
            return (Code)log_code(formula_of(METHOD_LOG, a.task.bins, a.found, a.edges), x);
        });
    else
        thrust::upper_bound(p.policy(), a.edges, a.edges + a.task.bins - 1, a.values, end, codes);
}

template <class Body> void with_codes(const arrays &a, Body body) {
    if (a.task.code_bytes == 1)
        body(static_cast<u8 *>(a.codes));
    else if (a.task.code_bytes == 2)
        body(static_cast<u16 *>(a.codes));
    else
        body(static_cast<u32 *>(a.codes));
}

void quantize(peer &p) {
    with_codes(p.on_device, [&](auto *codes) { quantize_to(p, codes); });
}

void dequantize(peer &p) {
    const arrays &a = p.on_device;
    with_codes(a, [&](auto *codes) {
        thrust::gather(p.policy(), codes, codes + a.task.count, a.code_values, a.restored);
    });
}

template <void work(peer &)> gb_status run_on_stream(void *context, void *stream) {
    peer &p = *static_cast<peer *>(context);
    p.stream = static_cast<cudaStream_t>(stream);
    try {
        work(p);
    } catch (const std::exception &error) {
        return gb_fail(GB_FAILED, "Thrust: %s", error.what());
    }
    return GB_OK;
}

template <void work(peer &)> gb_status queue(peer &p, const char *stage) {
    return gb_call(p.device, {.stage = stage}, run_on_stream<work>, &p);
}

gb_status open_peer(void *state, const gb_setup *setup) {
    peer &p = *static_cast<peer *>(state);
    arrays &a = p.on_device;
    p.device = setup->device;
    a.task = quantize_task_of(&setup->problem->params);
    i64 value_bytes = 4 * a.task.count, table_bytes = 4 * a.task.bins;
    i64 rows = quantize_block_rows(&a.task);
    /* The sort wants a second copy of the keys, and its counters. */
    p.temporary.size = value_bytes + value_bytes / 4 + (16 << 20);
    gb_buffer *values = nullptr;
    if (gb_buffer_from(p.device, &setup->problem->inputs[0].array, &values) ||
        p.allocate(a.codes, a.task.count * a.task.code_bytes) ||
        p.allocate(a.restored, value_bytes) || p.allocate(a.keys, value_bytes) ||
        p.allocate(p.temporary.start, p.temporary.size) || p.allocate(a.code_values, table_bytes) ||
        p.allocate(a.boundaries, table_bytes) || p.allocate(a.edges, table_bytes) ||
        p.allocate(a.levels, table_bytes) || p.allocate(a.moved, table_bytes) ||
        p.allocate(a.block_sums, 8 * rows * SCAN_ROW) || p.allocate(a.row_sums, 8 * rows, 0) ||
        p.allocate(a.found, sizeof(survey), 0) || p.allocate(a.training, sizeof(progress), 0) ||
        p.allocate(a.binade_ends, BINADES * sizeof(mark)) || p.allocate(a.totals, sizeof(sums), 0))
        return gb_failure();
    a.values = static_cast<const float *>(gb_buffer_native(values));
    return gb_pinned_new(p.device, sizeof(progress), reinterpret_cast<void **>(&p.host_progress));
}

gb_status restart_peer(void *state) {
    peer &p = *static_cast<peer *>(state);
    for (int i = 0; i < p.buffer_count; i++)
        if (gb_fill(p.device, {.stage = "restart"}, p.buffers[i].buffer, p.buffers[i].start))
            return gb_failure();
    return GB_OK;
}

gb_status iterate_peer(void *state, int iteration) {
    peer &p = *static_cast<peer *>(state);
    if (iteration == 0 && queue<find_threshold>(p, "threshold"))
        return gb_failure();
    if (p.on_device.task.method == METHOD_LLOYD) {
        if ((iteration == 0 && queue<begin_training>(p, "train")) || queue<train>(p, "train") ||
            gb_download(p.device, {.stage = "train"}, p.buffer_at(p.on_device.training),
                        p.host_progress, sizeof(progress)) ||
            gb_host_wait(p.device, gb_last_event(p.device)))
            return gb_failure();
        if (p.host_progress->is_finished == 0)
            return GB_OK;
    }
    if (queue<make_tables>(p, "train") || queue<quantize>(p, "quantize"))
        return gb_failure();
    return queue<dequantize>(p, "dequantize");
}

gb_status read_peer(void *state, gb_array *outputs) {
    const peer &p = *static_cast<peer *>(state);
    const arrays &a = p.on_device;
    const void *in_order[] = {a.codes,      a.restored, a.found,   a.code_values,
                              a.boundaries, a.levels,   a.training};
    for (int i = a.task.method == METHOD_LLOYD ? QUANTIZE_TRAINING : QUANTIZE_RANGE; i >= 0; i--)
        if (outputs[i].data && gb_read(p.device, p.buffer_at(in_order[i]), outputs[i].data,
                                       gb_array_bytes(&outputs[i])))
            return gb_failure();
    return GB_OK;
}

const gb_variant variants[] = {
    {.name = "thrust",
     .help = "Thrust's sort, transform, upper_bound and gather",
     .promise = GB_EXACT,
     .waits_for_host = true, /* Thrust is free to, even under par_nosync */
     .backends = "cuda",
     .state_size = sizeof(peer),
     .open = open_peer,
     .restart = restart_peer,
     .iterate = iterate_peer,
     .read = read_peer},
    {},
};

const gb_extension extensions[] = {{"quantize", variants}, {}};

} // namespace

const gb_plugin gpubench_plugin = {GB_INTERFACE_VERSION, extensions, nullptr};
