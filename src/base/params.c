#include "base/params.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

static uint32_t *watched;

void gb_watch_params(uint32_t *places) {
    watched = places;
}

int gb_place_of(const gb_values *values, const char *name) {
    for (int i = 0; i < values->count; i++) {
        if (strcmp(values->items[i].name, name) != 0)
            continue;
        if (watched)
            __atomic_fetch_or(watched, 1U << i, __ATOMIC_RELAXED);
        return i;
    }
    fprintf(stderr, "gpubench: the parameter %s is used but not declared\n", name);
    abort();
}

static gb_value *value_named(const gb_values *values, const char *name) {
    return (gb_value *)&values->items[gb_place_of(values, name)];
}

const char *gb_text(const gb_values *values, const char *name) {
    return value_named(values, name)->text;
}

int64_t gb_int(const gb_values *values, const char *name) {
    return strtoll(gb_text(values, name), NULL, 10);
}

double gb_real(const gb_values *values, const char *name) {
    return strtod(gb_text(values, name), NULL);
}

bool gb_is(const gb_values *values, const char *name, const char *choice) {
    return strcmp(gb_text(values, name), choice) == 0;
}

void gb_set_int(gb_values *values, const char *name, int64_t value) {
    gb_value *item = value_named(values, name);
    snprintf(item->text, sizeof item->text, "%" PRId64, value);
}

const gb_param *gb_param_named(const gb_param *table, const char *name) {
    const gb_param *found = NULL;
    for (; table && table->name; table++)
        if (found ? strcmp(table->name, name) == 0 : strcasecmp(table->name, name) == 0)
            found = table;
    return found;
}

/* K, M, G and T are powers of 1024, with or without "iB" or "B". Returns 0 for anything else. */
static long double byte_unit(const char *text) {
    static const char prefixes[] = "KMGT";
    const char *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    const char *rest = prefix ? text + 1 : text;
    if (*rest && strcasecmp(rest, "B") != 0 && (!prefix || strcasecmp(rest, "iB") != 0))
        return 0;
    return prefix ? ldexpl(1, 10 * (int)(prefix - prefixes + 1)) : 1;
}

static gb_status fail_range(const gb_param *param, const char *text) {
    return gb_fail(GB_BAD_INPUT, "%s must be from %" PRId64 " to %" PRId64 ", not %s", param->name,
                   param->min, param->max, text);
}

static gb_status spell_integer(const gb_param *param, const char *text, gb_value *value) {
    char *end = NULL;
    long double number = strtold(text, &end);
    bool is_number = end != text;
    if (*end == '^' && isdigit((unsigned char)end[1]))
        number = powl(number, (long double)strtol(end + 1, &end, 10));
    end += strspn(end, " ");
    long double unit = param->kind == GB_BYTES ? byte_unit(end) : !*end;
    number *= unit;
    if (!is_number || unit == 0 || number != floorl(number))
        return gb_fail(GB_BAD_INPUT, "%s must be a whole number, such as %s, not \"%s\"",
                       param->name, param->kind == GB_BYTES ? "4096 or 16MiB" : "1000, 1e6 or 2^20",
                       text);
    if (number < (long double)param->min || number > (long double)param->max)
        return fail_range(param, text);
    snprintf(value->text, sizeof value->text, "%" PRId64, (int64_t)number);
    return GB_OK;
}

static gb_status spell_real(const gb_param *param, const char *text, gb_value *value) {
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        return gb_fail(GB_BAD_INPUT, "%s must be a number, not \"%s\"", param->name, text);
    bool is_limited = param->min < param->max;
    if (is_limited && (number < (double)param->min || number > (double)param->max))
        return fail_range(param, text);
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(value->text, sizeof value->text, "%.*g", digits, number);
        if (strtod(value->text, NULL) == number)
            break;
    }
    return GB_OK;
}

static gb_status spell_choice(const gb_param *param, const char *text, gb_value *value) {
    g_auto(GStrv) choices = gb_split_commas(param->choices);
    int chosen = 0;
    if (gb_choose(param->name, text, choices, g_strv_length(choices), sizeof *choices, &chosen))
        return gb_failure();
    gb_copy_text(value->text, sizeof value->text, choices[chosen]);
    return GB_OK;
}

static gb_status spell(const gb_param *param, const char *text, gb_value *value) {
    if (param->kind == GB_INT || param->kind == GB_BYTES)
        return spell_integer(param, text, value);
    if (param->kind == GB_REAL)
        return spell_real(param, text, value);
    if (param->kind == GB_CHOICE)
        return spell_choice(param, text, value);
    if (strlen(text) >= sizeof value->text)
        return gb_fail(GB_BAD_INPUT, "%s may have at most %zu characters", param->name,
                       sizeof value->text - 1);
    gb_copy_text(value->text, sizeof value->text, text);
    return GB_OK;
}

gb_values gb_preset_values(const gb_param *table) {
    gb_values values = {0};
    for (; table && table->name; table++) {
        if (values.count == GB_MAX_VALUES ||
            spell(table, table->preset, &values.items[values.count])) {
            fprintf(stderr, "gpubench: the parameter %s is declared wrongly\n", table->name);
            abort();
        }
        gb_value *value = &values.items[values.count++];
        gb_copy_text(value->name, sizeof value->name, table->name);
    }
    return values;
}

gb_status gb_assign(gb_values *values, const gb_param *param, const char *text) {
    gb_value *value = value_named(values, param->name);
    value->given = true;
    return spell(param, text, value);
}

gb_status gb_read_percent(const char *name, const char *text, double *percent) {
    if (!text)
        return GB_OK;
    char *end = NULL;
    *percent = strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    if (end == text || (*rest && strcmp(rest, "%") != 0) || !(*percent >= 0 && *percent <= 1000))
        return gb_fail(GB_BAD_INPUT,
                       "%s takes a percentage from 0 to 1000, such as 2 or 0.5, not \"%s\"", name,
                       text);
    return GB_OK;
}

gb_status gb_read_seconds(const char *option, const char *text, double *value) {
    const double most = 1e7;
    char *end = NULL;
    *value = text ? strtod(text, &end) : *value;
    if (text && (*end || !(*value > 0 && *value <= most)))
        return gb_fail(GB_BAD_INPUT, "--%s takes seconds above 0 and up to %.0f, not \"%s\"",
                       option, most, text);
    return GB_OK;
}

gb_status gb_read_count(const char *option, const char *text, int least, int most, int *value) {
    char *end = NULL;
    long count = text ? strtol(text, &end, 10) : *value;
    if (text && (*end || count < least || count > most))
        return gb_fail(GB_BAD_INPUT, "--%s takes a whole number from %d to %d, not \"%s\"", option,
                       least, most, text);
    *value = (int)count;
    return GB_OK;
}

static gb_used_settings used;

void gb_setting_used(const gb_setup *setup, const char *name, int64_t value) {
    int place = gb_place_of(setup->settings, name);
    used.is_named[place] = true;
    used.values[place] = value;
}

void gb_forget_settings_used(void) {
    used = (gb_used_settings){0};
}

gb_used_settings gb_settings_used(void) {
    return used;
}
