#include "run/shard.h"

#include <stdlib.h>

#include "plan/settings.h"

gb_status gb_read_shard(const char *text, gb_shard *shard) {
    if (!text)
        return GB_OK;
    char *end = NULL;
    long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > GB_MOST_SHARDS)
        return gb_fail(GB_BAD_INPUT,
                       "--shard takes I/N with I from 1 to N, and N up to %d, not \"%s\"",
                       GB_MOST_SHARDS, text);
    *shard = (gb_shard){(int)number, (int)count};
    return GB_OK;
}

static gb_digest extend_by_case(gb_digest digest, const gb_planned_case *planned) {
    digest = gb_digest_extend(digest, planned->name);
    for (size_t i = 0; i < planned->variants.count; i++) {
        const gb_planned_variant *variant = (gb_planned_variant *)planned->variants.items + i;
        char *settings = gb_settings_json(variant);
        digest = gb_digest_extend(gb_digest_extend(digest, variant->variant->name), settings);
        free(settings);
    }
    return digest;
}

gb_digest gb_keep_shard(gb_shard shard, gb_list *cases) {
    gb_digest digest = {""};
    gb_list kept = {.item_size = cases->item_size}, others = kept;
    for (size_t i = 0; i < cases->count; i++) {
        const gb_planned_case *planned = (gb_planned_case *)cases->items + i;
        digest = extend_by_case(digest, planned);
        gb_list_add((int)(i % shard.count) + 1 == shard.number ? &kept : &others, planned);
    }
    gb_plan_free(&others);
    gb_list_free(cases);
    *cases = kept;
    return digest;
}
