#include "support/values.h"

#include <stdlib.h>
#include <string.h>

#include "base/params.h"
#include "support/test.h"

gb_values values_from(const gb_param *table, const char *text) {
    gb_values values = gb_preset_values(table);
    char *copy = strdup(text), *rest = copy;
    while (rest && *rest) {
        char *value = strsep(&rest, " ");
        const gb_param *param = gb_param_named(table, strsep(&value, "="));
        assert_non_null(param);
        assert_ok(gb_assign(&values, param, value));
    }
    free(copy);
    return values;
}
