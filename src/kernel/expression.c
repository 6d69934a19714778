/* A suite's expressions, over its sizes and defines. */
#include <inttypes.h>
#include <math.h>

#include <muParserDLL.h>

#include "kernel/description.h"

struct gb_scope {
    muParserHandle_t parser;
    gb_values defines;
    char summary[512]; /* "n=256, TS=8" */
};

static double either(double a, double b) {
    return a != 0 || b != 0;
}

static double both(double a, double b) {
    return a != 0 && b != 0;
}

static double quotient(double a, double b) {
    return floor(a / b);
}

static void add_operators(muParserHandle_t parser, int of_products) {
    mupDefineOprt(parser, "or", either, 1, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, "and", both, 2, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, "%", fmod, of_products, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, "//", quotient, of_products, muOPRT_ASCT_LEFT, true);
    mupDefineOprt(parser, "**", pow, of_products + 1, muOPRT_ASCT_RIGHT, true);
}

static muParserHandle_t new_parser(void) {
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    mupDefineFun1(parser, "ceil", ceil, true);
    mupDefineFun1(parser, "floor", floor, true);
    /* The precedence of its own products is 6 or 7, by its version. */
    add_operators(parser, 6);
    mupSetExpr(parser, "7 % 4 * 2");
    if (mupEval(parser) != 6)
        add_operators(parser, 7);
    return parser;
}

/* They last until the parser's next use. NULL if the text is no expression. */
static const double *values_of(muParserHandle_t parser, const char *text, int *count) {
    mupSetExpr(parser, text);
    if (mupError(parser))
        return NULL;
    const double *values = mupEvalMulti(parser, count);
    return mupError(parser) ? NULL : values;
}

static bool is_constant(const char *text) {
    muParserHandle_t parser = new_parser();
    int count = 0;
    bool has_value = values_of(parser, text, &count);
    mupRelease(parser);
    return has_value;
}

static void add_name(gb_scope *self, gb_value *item) {
    char *end = NULL;
    double value = g_ascii_strtod(item->text, &end);
    if (*end || end == item->text) {
        int count = 0;
        const double *values = values_of(self->parser, item->text, &count);
        if (!values || count != 1)
            return;
        value = *values;
        if (!is_constant(item->text))
            g_ascii_dtostr(item->text, sizeof item->text, value);
    }
    mupDefineConst(self->parser, item->name, value);
    if (strcmp(item->name, "seed") != 0)
        gb_append_text(self->summary, sizeof self->summary, "%s%s=%s", *self->summary ? ", " : "",
                       item->name, item->text);
}

gb_scope *gb_scope_new(const gb_values *sizes, const gb_values *defines) {
    gb_scope *self = gb_new(1, sizeof *self);
    self->parser = new_parser();
    for (int i = 0; i < sizes->count; i++)
        if (!gb_is_hidden(sizes->items[i].name))
            add_name(self, (gb_value[]){sizes->items[i]});
    if (defines)
        self->defines = *defines;
    GB_EACH (define, self->defines.items, self->defines.count)
        if (!gb_is_hidden(define->name))
            add_name(self, define);
    return self;
}

void gb_scope_free(gb_scope *self) {
    if (self)
        mupRelease(self->parser);
    free(self);
}

const char *gb_define_text(const gb_scope *self, int place) {
    return self->defines.items[place].text;
}

static gb_status evaluate(gb_scope *self, gb_formula formula, int least, int most,
                          const double **values, int *count) {
    *values = values_of(self->parser, formula.text, count);
    if (!*values)
        return gb_refuse(formula.where, "cannot work out \"%s\": %s It may use: %s", formula.text,
                         mupGetErrorMsg(self->parser), *self->summary ? self->summary : "numbers");
    if (*count < least || *count > most)
        return gb_refuse(formula.where, "expected %s%d value%s, and \"%s\" has %d",
                         least < most ? "at most " : "", most, gb_plural(most), formula.text,
                         *count);
    return GB_OK;
}

gb_status gb_evaluate(gb_scope *self, gb_formula formula, double *values, int count) {
    const double *found = NULL;
    if (!formula.text)
        return GB_OK;
    if (evaluate(self, formula, count, count, &found, &count) || !found)
        return gb_failure();
    memcpy(values, found, count * sizeof *values);
    return GB_OK;
}

gb_status gb_evaluate_whole(gb_scope *self, gb_formula formula, int64_t least, int64_t *values,
                            int most, int *count) {
    const double *found = NULL;
    int found_count = 0;
    if (evaluate(self, formula, 1, most, &found, &found_count) || !found)
        return gb_failure();
    for (int i = 0; i < found_count; i++) {
        bool is_in_range = found[i] >= (double)least && found[i] <= 0x1p53;
        if (isfinite(found[i]) && found[i] != floor(found[i]))
            return gb_refuse(formula.where,
                             "\"%s\" gives %g at %s, which is no whole number; ceil() rounds it "
                             "up, and `where` leaves a combination out",
                             formula.text, found[i], self->summary);
        if (!is_in_range)
            return gb_refuse(formula.where, "\"%s\" gives %g at %s, not %" PRId64 " to 2^53",
                             formula.text, found[i], self->summary, least);
        values[i] = (int64_t)found[i];
    }
    if (count)
        *count = found_count;
    return GB_OK;
}

char **gb_split_items(const char *text) {
    GPtrArray *items = g_ptr_array_new();
    int depth = 0;
    for (const char *start = text;; text++) {
        depth += (*text == '(') - (*text == ')');
        if (*text && (*text != ',' || depth > 0))
            continue;
        g_ptr_array_add(items, g_strstrip(g_strndup(start, text - start)));
        start = text + 1;
        if (!*text)
            break;
    }
    g_ptr_array_add(items, NULL);
    return (char **)g_ptr_array_free(items, false);
}
