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
    GB_EACH_IN (const gb_planned_variant, variant, planned->variants) {
        char *settings = gb_settings_json(variant);
        digest = gb_digest_extend(gb_digest_extend(digest, variant->variant->name), settings);
        free(settings);
    }
    return digest;
}

gb_digest gb_keep_shard(gb_shard shard, GArray *cases) {
    gb_digest digest = {""};
    gb_planned_case *all = (gb_planned_case *)cases->data;
    size_t kept = 0;
    for (size_t i = 0; i < cases->len; i++) {
        gb_planned_case each = all[i];
        digest = extend_by_case(digest, &each);
        /* The others move to the end, where the array frees them. */
        if ((int)(i % shard.count) + 1 == shard.number) {
            all[i] = all[kept];
            all[kept++] = each;
        }
    }
    g_array_set_size(cases, kept);
    return digest;
}
