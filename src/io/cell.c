#include <errno.h>
#include <float.h>
#include <stdio.h>

#include "io/formats.h"

static const char digits[] = "0123456789";

static bool loses_units(const char *cell, double value) {
    char held[DBL_MAX_10_EXP + 2];
    snprintf(held, sizeof held, "%.0f", fabs(value));
    cell += strspn(cell, "+-0");
    return !cell[strspn(cell, digits)] && strcmp(cell, held) != 0;
}

static bool parse(const char *text, gb_type type, gb_number *number) {
    char *end = NULL;
    errno = 0;
    double value = number->value = type == GB_F32 ? strtof(text, &end) : strtod(text, &end);
    number->fit = errno == ERANGE && isinf(value)                     ? GB_OVERFLOWS
                  : fabs(value) >= 0x1p53 && loses_units(text, value) ? GB_LOSES_UNITS
                                                                      : GB_FITS;
    return end > text && *end == '\0';
}

bool gb_cell_number(const char *cell, gb_type type, gb_number *number) {
    const char *mark = strpbrk(cell, ".,");
    number->mark = '\0';
    if (mark)
        number->mark = *mark;
    if (!mark || *mark == '.') {
        if (parse(cell, type, number))
            return true;
    } else if (strspn(mark + 1, digits) == 0) {
        return false;
    }
    char plain[512];
    size_t size = strlen(cell) + 1;
    if (!mark || size > sizeof plain)
        return false;
    memcpy(plain, cell, size);
    plain[mark - cell] = '.';
    /* Fortran writes 1.5D+02. */
    char *exponent = plain + (mark - cell) + 1 + strspn(mark + 1, digits);
    if ((*exponent == 'D' || *exponent == 'd') && (exponent[1] == '+' || exponent[1] == '-'))
        *exponent = 'e';
    return parse(plain, type, number);
}

bool gb_reads_as_number(const char *cell) {
    return gb_cell_number(cell, GB_F64, &(gb_number){0});
}

int64_t gb_cell_count(const char *cell) {
    size_t length = strspn(cell, digits);
    return length > 0 && length <= 18 && !cell[length] ? strtoll(cell, NULL, 10) : -1;
}

/* The length of the word that the text starts with, or 0. */
static size_t starting_word(const char *text, const char *const *words) {
    for (; *words; words++)
        if (strncasecmp(text, *words, strlen(*words)) == 0)
            return strlen(*words);
    return 0;
}

static bool is_decorated_number(const char *cell) {
    /* The minus sign, an en dash, no-break and thin spaces, an apostrophe and currencies. */
    static const char *const signs[] = {"\u2212", "\u2013", "\u00a0", "\u202f", "\u2009", "\u2019",
                                        "\u20ac", "\u00a3", "\u00a5", "e+",     "e-",     NULL};
    for (const char *rest = cell; *rest;) {
        size_t length = strspn(rest, "0123456789.,' ()%$+");
        if (length == 0)
            length = starting_word(rest, signs);
        /* Between digits, a hyphen belongs to a date or a code. */
        if (length == 0 && *rest == '-' && (!rest[1] || strpbrk(cell, digits) > rest))
            length = 1;
        if (length == 0)
            return false;
        rest += length;
    }
    return true;
}

/* In 31.12.2024 the points cannot be thousands marks, which have three digits between them. */
static bool is_dotted_code(const char *cell) {
    const char *first = strchr(cell, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    return second && second - first <= 3;
}

static bool has_number_beside(const char *cell, char separator) {
    const char *first = strchr(cell, separator), *last = strrchr(cell, separator);
    char *end = NULL;
    (void)strtod(cell, &end);
    return first && last && ((end > cell && end == first) || gb_reads_as_number(last + 1));
}

/* "[1.5" and "2]" are the ends of a printed list. */
static bool is_end_of_list(const char *cell) {
    const char *start = cell + strspn(cell, "[{");
    char *end = NULL;
    (void)strtod(start, &end);
    return end > start &&
           (start > cell ? !*end : *end && !end[strspn(end, "]},")] && strpbrk(end, "]}"));
}

bool gb_cell_is_garbled(const char *cell, char separator) {
    if (!strpbrk(cell, digits) || gb_reads_as_number(cell))
        return false;
    /* Labels often hold the separators that come later in this order, but seldom the earlier. */
    for (const char *other = "\t;,"; *other && *other != (separator == '|' ? ',' : separator);
         other++)
        if (has_number_beside(cell, *other))
            return true;
    return is_end_of_list(cell) || (is_decorated_number(cell) && !is_dotted_code(cell));
}

const char *gb_cell_unit(const char *cell) {
    const char *number = cell + strspn(cell, "+-"), *unit = number + strspn(number, "0123456789.,");
    /* In 1.jpg and 1_a the number is part of a name. */
    bool is_unit = unit > number && strchr(digits, unit[-1]) && !strchr("_-", *unit) &&
                   !strpbrk(unit, "0123456789.");
    return is_unit ? unit : NULL;
}

bool gb_starts_with_cell_error(const char *text) {
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!",  NULL};
    return starting_word(text, errors) > 0;
}

bool gb_cell_is_missing(const char *cell) {
    static const char *const marks[] = {"NA", "N/A", "<NA>", "null", "none", "?", "-", ".", NULL};
    return starting_word(cell, marks) == strlen(cell) || gb_starts_with_cell_error(cell);
}

bool gb_cell_is_gap(const char *cell) {
    if (*cell && strchr(digits, *cell))
        return false;
    return gb_cell_is_missing(cell) || strcasecmp(cell + strspn(cell, "+-"), "nan") == 0;
}

bool gb_cell_is_total(const char *cell) {
    static const char *const labels[] = {"totals", "total",   "grand total", "subtotal", "sum",
                                         "all",    "average", "mean",        NULL};
    size_t length = starting_word(cell, labels);
    return length > 0 && (!cell[length] || cell[length] == ':');
}

bool gb_cell_may_group_thousands(const char *cell) {
    cell += strspn(cell, "+-");
    size_t before = strspn(cell, digits);
    return before >= 1 && before <= 3 && *cell != '0' && strspn(cell + before, ".,") == 1 &&
           strspn(cell + before + 1, digits) == 3 && !cell[before + 4];
}

const char *gb_value_fault(const gb_read_request *request, double value, gb_fit fit) {
    if (request->type == GB_I32) {
        if (value != floor(value))
            return "which is not a whole number, as i32 needs; try type=f64";
        return value < INT32_MIN || value > INT32_MAX ? "which is too large for i32; try type=f64"
                                                      : NULL;
    }
    if (fit == GB_OVERFLOWS && request->type == GB_F64)
        return "which is too large for f64";
    /* Whoever takes a vector has only one type. */
    if (fit == GB_OVERFLOWS)
        return request->as_vector ? "which is too large for f32"
                                  : "which is too large for f32; try type=f64";
    if (fit == GB_LOSES_UNITS && request->keeps_whole_exact && request->type == GB_F64)
        return "a whole number that no type holds exactly; set type=f64 to round it, or leave the "
               "column out with ignore";
    if (isfinite(value) || !request->finite_only || (isnan(value) && request->skips_missing))
        return NULL;
    return isnan(value) ? "and only finite values can be used; missing=skip leaves such rows out"
                        : "and only finite values can be used";
}
