#include "plan/sweep.h"

#include <string.h>

#include "base/params.h"
#include "base/text.h"
#include "plan/suite.h"

typedef struct {
    const gb_param *param;
    gb_list texts;
} axis;

/* In 1,024 the comma groups digits, and in a real's 0,5 it may be the decimal mark. */
static bool has_comma_within_number(const axis *along, const char *value) {
    static const char digits[] = "0123456789";
    bool may_be_pairs = along->param->kind == GB_REAL && along->texts.count % 2 == 0 &&
                        !value[strspn(value, "0123456789,- ")];
    for (const char *comma = value; along->param->kind != GB_TEXT && (comma = strchr(comma, ','));
         comma++) {
        size_t after = strspn(comma + 1, digits);
        if (comma > value && strchr(digits, comma[-1]) && after > 0 &&
            (may_be_pairs || (after > 1 && comma[1] == '0')))
            return true;
    }
    return false;
}

static gb_status check_axis(const axis *along, const gb_entry *entry, gb_values *scratch) {
    if (has_comma_within_number(along, entry->value))
        return gb_fail(GB_BAD_INPUT,
                       "%s: %s = %s may have a comma within a number; write numbers as 1024 or "
                       "0.5, and a sweep with a space after each comma",
                       entry->where, entry->key, entry->value);
    for (size_t i = 0; i < along->texts.count; i++)
        if (gb_assign(scratch, along->param, ((char **)along->texts.items)[i]))
            return gb_fail(GB_BAD_INPUT, "%s: %s", entry->where, gb_error_message());
    return GB_OK;
}

gb_status gb_sweep(const gb_param *table, const gb_list *entries, const gb_list *overrides,
                   gb_list *combinations) {
    gb_values values = gb_preset_values(table);
    axis axes[GB_MAX_VALUES];
    int axis_count = 0;
    size_t total = 1;
    gb_status status = GB_OK;
    for (const gb_param *param = table; param && param->name && !status; param++) {
        const gb_entry *entry = gb_entry_named(overrides, param->name);
        entry = entry ? entry : gb_entry_named(entries, param->name);
        if (!entry)
            continue;
        axis *along = &axes[axis_count++];
        *along = (axis){param, gb_split_commas(entry->value)};
        total *= along->texts.count;
        status = total > GB_LARGEST_SWEEP
                     ? gb_fail(GB_BAD_INPUT, "%s: the sweep grows past the limit of %d cases",
                               entry->where, GB_LARGEST_SWEEP)
                     : check_axis(along, entry, &values);
    }
    for (size_t combination = 0; combinations && combination < total && !status; combination++) {
        size_t rest = combination;
        for (int i = axis_count - 1; i >= 0; i--) {
            const gb_list *texts = &axes[i].texts;
            gb_assign(&values, axes[i].param, ((char **)texts->items)[rest % texts->count]);
            rest /= texts->count;
        }
        gb_list_add(combinations, &values);
    }
    for (int i = 0; i < axis_count; i++)
        gb_free_texts(&axes[i].texts);
    return status;
}
