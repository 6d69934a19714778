/* The outputs: each tree is picked out of its batch's pool, breadth first, as far as it has grown
 * by this iteration. The pools come from the device, so no index in them is trusted. */
#include "algorithms/forest/engine.h"
#include "base/list.h"

/* An output's row for one tree, filled from its start. Its data is NULL if it is not wanted. */
typedef struct {
    char *data;
    int64_t used, room;
} row_writer;

static row_writer start_row(const gb_array *output, int64_t tree) {
    if (!output->data)
        return (row_writer){0};
    gb_array row = gb_array_rows(output, tree, 1);
    return (row_writer){memset(row.data, 0, gb_array_bytes(&row)), 0, row.cols};
}

static void append_bytes(row_writer *row, const void *value, size_t size) {
    if (row->used < row->room)
        memcpy(row->data + size * row->used++, value, size);
}

static void append(row_writer *row, u32 bits) {
    append_bytes(row, &bits, sizeof bits);
}

static void write_shares(const forest_batch *batch, const forest_node *leaf, row_writer *rows) {
    for (u32 i = leaf->link, before = 0; before < leaf->size && i < batch->share_count; i++) {
        append(&rows[FOREST_LEAF_CLASSES], batch->shares[i].label);
        append(&rows[FOREST_LEAF_COUNTS], batch->shares[i].running_weight - before);
        before = batch->shares[i].running_weight;
    }
}

/* Adds the tree's nodes at each depth to `levels`. */
static void write_tree(const forest_engine *engine, const forest_batch *batch, u32 root,
                       gb_array *outputs, int64_t levels[MOST_DEPTH + 1]) {
    row_writer rows[FOREST_LEAF_COUNTS + 1];
    for (int i = 0; i <= FOREST_LEAF_COUNTS; i++)
        rows[i] = start_row(&outputs[i], batch->first_tree + root);
    static const char zero[sizeof(double)];
    size_t room = forest_most_nodes(&engine->plan), level_end = 1,
           value_bytes = engine->value_bytes;
    gb_list order = {.item_size = sizeof(u32)};
    gb_list_add(&order, &root);
    for (int64_t i = 0, depth = 0; (size_t)i < order.count; i++) {
        if ((size_t)i == level_end) {
            depth++;
            level_end = order.count;
        }
        const char *bytes = batch->nodes + ((u32 *)order.items)[i] * NODE_BYTES(value_bytes);
        const forest_node *node = (const forest_node *)bytes;
        bool is_decided = depth < engine->iterations;
        bool is_live = !is_decided && depth < engine->plan.depth;
        bool splits = is_decided && node->feature < engine->plan.features &&
                      node->link < batch->end_node - 1 && order.count + 2 <= room;
        levels[depth] += is_decided;
        append(&rows[FOREST_FEATURES], splits    ? node->feature
                                       : is_live ? FOREST_LIVE
                                                 : FOREST_LEAF);
        append_bytes(&rows[FOREST_THRESHOLDS],
                     is_live ? zero : bytes + THRESHOLD_OFFSET(value_bytes), value_bytes);
        append(&rows[FOREST_SIZES], node->size);
        for (u32 child = node->link; splits && child < node->link + 2; child++)
            gb_list_add(&order, &child);
        if (!splits && rows[FOREST_LEAF_COUNTS].data)
            write_shares(batch, node, rows);
    }
    gb_list_free(&order);
}

gb_status forest_read(void *state, gb_array *outputs) {
    const forest_engine *engine = state;
    const forest_batch *last = &engine->batches[engine->batch_count - 1];
    if (forest_save_batch(engine, last, (gb_step){.stage = "read"}) || gb_finish(engine->device))
        return gb_failure();
    int64_t levels[MOST_DEPTH + 1] = {0};
    for (const forest_batch *batch = engine->batches; batch <= last; batch++) {
#pragma omp parallel for schedule(dynamic) reduction(+ : levels)
        for (int64_t root = 0; root < batch->trees; root++)
            write_tree(engine, batch, (u32)root, outputs, levels);
    }
    if (outputs[FOREST_LEVELS].data)
        memcpy(outputs[FOREST_LEVELS].data, levels, gb_array_bytes(&outputs[FOREST_LEVELS]));
    gb_array *predictions = &outputs[FOREST_PREDICTIONS];
    if (!predictions->data || predictions->rows == 0)
        return GB_OK;
    return gb_read(engine->device, engine->buffers[PREDICTIONS], predictions->data,
                   gb_array_bytes(predictions));
}
