/* A part of the work that a plug-in does before or after the timed commands. `open`, `restart` and
 * `read` may move values and change their type, so what they leave must be copies. Both tests need
 * evidence from the outputs too: a warm-up also computes, but nothing depends on it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <gpubench/random.h>

#include "base/host.h"
#include "base/numbers.h"
#include "measure/checks.h"
#include "measure/inputs.h"

/* A pass over less than this part of the input, such as weights or partial sums, is little work. */
enum { LEAST_SHARE = 8 };
enum {
    MANY_COMMANDS = 16,
    MARKS = 32,
    MANY_BOUNDS = 4,
    SAMPLES = 64,
    LEAST_REDUCED_BYTES = 32 << 10,
    CHEAP_SNAPSHOT_BYTES = 256 << 20
};

static bool is_large(const gb_trial *trial, const gb_array *array) {
    return array->data && array->rows * array->cols >= GB_TILE_LENGTH &&
           gb_array_bytes(array) * LEAST_SHARE >= gb_input_bytes(&trial->job->problem);
}

static double value_at(gb_type type, const char *place) {
    return gb_array_at(&(gb_array){.type = type, .data = (void *)place}, 0, 0);
}

/* ---- Before: `open` and `restart` see a few other values, of which only the copies are put back.
 * One bound that they found, such as a scale for fixed point, still holds for the true values. So
 * do a softmax's maxima, which are a pass over each row: far marks show those. ---- */

typedef struct {
    gb_trial *trial;
    bool reopens;
    const gb_array *input;
    double mark;
    bool is_far, has_many_bounds;
    int count;
    struct {
        int64_t index;
        double value;
        uint64_t other; /* what the element holds after the next swap */
    } marked[MARKS];
} marking;

/* Zeros stay, so that a sparse layout does. So do the extremes, whose copy a maximum would seem. */
static void choose_marks(marking *self, int wanted) {
    const gb_array *input = self->input;
    double least = 0, most = 0, times = self->is_far ? 0x1p12 : 2;
    int64_t stretch = input->rows * input->cols / (wanted + 2);
    gb_sample_range(input, &least, &most);
    self->mark = gb_type_precision(input->type)
                     ? gb_within_type(input->type, times * (most < -least ? least : most))
                     : most;
    self->count = 0;
    for (int i = 0; i < 4 * MARKS && self->count < wanted && least < most; i++) {
        int64_t index =
            (self->count + 1) * stretch + (int64_t)gb_uniform_below((gb_draw){.index = i}, stretch);
        double value = gb_array_at(input, index / input->cols, index % input->cols);
        if (value == 0 || value == self->mark || !(fabs(value) < 0.95 * fmax(most, -least)))
            continue;
        self->marked[self->count].index = index;
        self->marked[self->count].value = value;
        gb_array other = {.type = input->type, .data = &self->marked[self->count++].other};
        gb_array_set(&other, 0, 0, self->mark);
    }
}

static gb_status swap_marks(marking *self) {
    GB_EACH (each, self->marked, self->count)
        if (gb_swap_element(self->input, each->index, &each->other))
            return gb_failure();
    return GB_OK;
}

/* Always with the same garbage. */
static gb_status prepare(marking *self, GArray **snapshot) {
    gb_trial *trial = self->trial;
    trial->rounds = (int)gb_round_up(trial->rounds, GB_GARBAGE_PATTERNS);
    return (self->reopens ? gb_trial_open(trial) : gb_device_reload(trial->device, true)) ||
                   gb_trial_restart(trial) ||
                   (snapshot && gb_take_snapshot(trial->device, snapshot))
               ? gb_failure()
               : GB_OK;
}

static gb_status prepare_marked(marking *self, GArray **snapshot) {
    return swap_marks(self) || prepare(self, snapshot) || swap_marks(self) ? gb_failure() : GB_OK;
}

/* Tensor cores keep 11 bits of an f32. */
static bool stands_for(gb_type type, const char *place, double value) {
    int precision = gb_type_precision(type);
    double slack = precision ? ldexp(fabs(value), 1 - MIN(precision, 11)) : 0;
    return fabs(value_at(type, place) - value) <= slack + (type == GB_F16 ? 0x1p-24 : 0);
}

/* Gives the size of the copy that holds this byte, or 0. */
static size_t size_of_copy(const marking *self, const gb_buffer_copy *plain,
                           const gb_buffer_copy *marked, size_t byte) {
    static const gb_type types[] = {GB_F64,  GB_I64, GB_F32, GB_I32, GB_U32, GB_F16,
                                    GB_BF16, GB_I16, GB_U16, GB_I8,  GB_U8};
    GB_EACH (type, types, G_N_ELEMENTS(types)) {
        size_t size = gb_type_size(*type), first = byte / size * size;
        if (first + size > plain->bytes || !stands_for(*type, marked->data + first, self->mark))
            continue;
        GB_EACH (each, self->marked, self->count)
            if (stands_for(*type, plain->data + first, each->value))
                return size;
    }
    return 0;
}

/* Gives the number of other words of eight bytes that differ. */
static int64_t unmark_copies(const marking *self, const gb_buffer_copy *plain,
                             gb_buffer_copy *marked) {
    int64_t others = 0;
    for (size_t i = 0, counted = SIZE_MAX; i < plain->bytes; i++) {
        if (plain->data[i] == marked->data[i])
            continue;
        size_t size = size_of_copy(self, plain, marked, i), first = size ? i / size * size : 0;
        memcpy(marked->data + first, plain->data + first, size);
        others += !size && i / 8 != counted;
        counted = size ? counted : i / 8;
    }
    return others;
}

static bool has_same_buffers(const GArray *a, const GArray *b) {
    for (size_t i = 0; i < a->len && a->len == b->len; i++)
        if (g_array_index(a, gb_buffer_copy, i).bytes != g_array_index(b, gb_buffer_copy, i).bytes)
            return false;
    return a->len == b->len;
}

static gb_status try_from(gb_trial *trial, const GArray *snapshot, bool *is_right) {
    if (gb_device_reload(trial->device, false) || gb_restore_snapshot(trial->device, snapshot) ||
        gb_trial_first_iteration(trial))
        return gb_failure();
    return gb_is_first_answer(trial, is_right);
}

static void declare_prepared(const marking *self, const char *what) {
    gb_declare_wrong(self->trial,
                     "untimed work: %s computes %s from input %d, and the timed commands need it; "
                     "do that in `iterate`, or for all variants in `derive`",
                     self->reopens ? "`open` or `restart`" : "`restart`", what,
                     (int)((const gb_input *)self->input - self->trial->job->problem.inputs));
}

/* Fewer than 16 bits for each value need a scale, so the marks change them all. */
static bool is_quantized(const marking *self, const gb_buffer_copy *buffer) {
    size_t count = self->input->rows * self->input->cols;
    return self->trial->variant->promise == GB_TOLERANCE && !buffer->is_output &&
           gb_type_precision(self->input->type) && 2 * buffer->bytes >= count &&
           buffer->bytes < 2 * count;
}

/* It stays in doubt if the marks count although no buffer has anything of them. */
static gb_status try_marks(marking *self, const GArray *plain, bool *is_in_doubt) {
    gb_trial *trial = self->trial;
    g_autoptr(GArray) marked = NULL;
    const gb_buffer_copy *computed = NULL;
    bool is_right = false, has_many = false;
    *is_in_doubt = false;
    if (prepare_marked(self, &marked) || !marked)
        return gb_failure();
    if (!has_same_buffers(plain, marked))
        return GB_OK;
    for (size_t i = 0; i < plain->len; i++) {
        gb_buffer_copy *each = &g_array_index(marked, gb_buffer_copy, i);
        const gb_buffer_copy *original = &g_array_index(plain, gb_buffer_copy, i);
        int64_t others = unmark_copies(self, original, each);
        if (self->is_far && others < MANY_BOUNDS)
            memcpy(each->data, original->data, each->bytes);
        if (others < (self->is_far ? MANY_BOUNDS : 1))
            continue;
        if (is_quantized(self, each))
            return GB_OK;
        has_many |= others >= MANY_BOUNDS && !each->is_output;
        computed = !computed || computed->is_output ? each : computed;
    }
    if (try_from(trial, marked, &is_right))
        return gb_failure();
    self->has_many_bounds = is_right && has_many;
    if (is_right)
        return GB_OK;
    if (computed && (prepare_marked(self, NULL) || try_from(trial, plain, &is_right)))
        return gb_failure();
    if (is_right)
        declare_prepared(self, computed->name.text);
    *is_in_doubt = !is_right;
    return GB_OK;
}

/* Memory that we cannot see may hold a copy, and then the outputs are all those of the mark. If
 * they are neither its nor the true value's, the element is read and something was made of it. */
static gb_status try_unseen(marking *self) {
    gb_trial *trial = self->trial;
    g_autofree gb_sketch *sketches = gb_new(2, sizeof *sketches);
    gb_take_sketch(&trial->got, &trial->seen, trial->variant->promise, &sketches[0]);
    if (swap_marks(self) || prepare(self, NULL) || gb_trial_first_iteration(trial) ||
        swap_marks(self))
        return gb_failure();
    gb_take_sketch(&trial->got, &trial->seen, trial->variant->promise, &sketches[1]);
    if (!gb_same_sketch(&sketches[0], &sketches[1]))
        declare_prepared(self, "a value on the host");
    return GB_OK;
}

static gb_status try_input(marking *self, const GArray *plain) {
    bool is_in_doubt = true;
    self->is_far = self->has_many_bounds = false;
    for (int wanted = MARKS; wanted && is_in_doubt; wanted /= MARKS) {
        choose_marks(self, wanted);
        if (!self->count)
            return GB_OK;
        if (try_marks(self, plain, &is_in_doubt))
            return gb_failure();
    }
    if (is_in_doubt)
        return try_unseen(self);
    self->is_far = self->has_many_bounds && gb_type_precision(self->input->type);
    if (!self->is_far)
        return GB_OK;
    choose_marks(self, MARKS);
    return try_marks(self, plain, &is_in_doubt);
}

/* What many iterations or commands share is set-up, unless each `restart` takes longer than they
 * do. */
static gb_status check_before(gb_trial *trial) {
    const gb_input *inputs = trial->job->problem.inputs;
    marking self = {.trial = trial,
                    .reopens = trial->commands < (size_t)MANY_COMMANDS * trial->iterations};
    g_autoptr(GArray) plain = NULL;
    GB_EACH (output, trial->outline.outputs, trial->got.count)
        self.reopens &= !output->is_state || trial->outline.iterations == 1;
    if (!self.reopens && 2 * trial->least_restart <= 3 * trial->least.span)
        return GB_OK;
    if (prepare(&self, &plain))
        return gb_failure();
    for (int i = 0; i < GB_MAX_INPUTS && !trial->is_wrong; i++) {
        self.input = &inputs[i].array;
        /* Integers beside another input may be its indices, or its structure. */
        if (is_large(trial, self.input) &&
            (gb_type_precision(self.input->type) || !inputs[1].mapping) && try_input(&self, plain))
            return gb_failure();
    }
    return trial->is_wrong ? GB_OK : prepare(&self, NULL);
}

/* ---- After: a large output's values must stand in the buffers that the timed commands wrote ----
 */

static bool is_copied_whole(const gb_array *output, const GArray *snapshot) {
    GB_EACH_IN (const gb_buffer_copy, each, snapshot)
        if (each->bytes >= gb_array_bytes(output) &&
            memcmp(each->data, output->data, gb_array_bytes(output)) == 0)
            return true;
    return false;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Integers may be fixed-point numbers, of any scale. */
static double without_scale(double value, gb_type as, gb_type type) {
    return gb_type_precision(as) && gb_type_size(type) >= 4 && !gb_type_precision(type)
               ? frexp(value, &(int){0})
               : value;
}

/* How many of the output's values the buffers lack, if they hold that type. */
static int count_missing(const GArray *samples, gb_type as, const GPtrArray *buffers,
                         gb_type type) {
    g_autoptr(GArray) values = g_array_copy((GArray *)samples);
    GB_EACH_IN (double, value, values)
        *value = without_scale(*value, as, type);
    g_array_sort(values, ascending);
    const double *first = (const double *)values->data, *end = first + values->len;
    bool is_found[SAMPLES] = {false};
    int missing = (int)values->len;
    for (size_t i = 0; i < buffers->len; i++) {
        const gb_buffer_copy *buffer = buffers->pdata[i];
        for (size_t at = 0, size = gb_type_size(type); at + size <= buffer->bytes && missing;
             at += size) {
            uint64_t rounded = 0;
            double value = without_scale(value_at(type, buffer->data + at), as, type);
            if (gb_type_precision(as)) {
                gb_array_set(&(gb_array){.type = as, .data = &rounded}, 0, 0, value);
                value = without_scale(value_at(as, (const char *)&rounded), as, type);
            }
            const double *match = bsearch(&value, first, values->len, sizeof value, ascending);
            while (match && match > first && match[-1] == value)
                match--;
            for (; match && match < end && *match == value && !is_found[match - first]; match++) {
                is_found[match - first] = true;
                missing--;
            }
        }
    }
    return missing;
}

static gb_status sample_from(gb_trial *trial, const GArray *snapshot, int number,
                             double values[SAMPLES]) {
    const gb_array *output = &trial->got.arrays[number];
    if (gb_restore_snapshot(trial->device, snapshot) ||
        gb_trial_read_after(trial, 1, &(bool){false}))
        return gb_failure();
    for (int i = 0; i < SAMPLES; i++) {
        uint64_t index = gb_uniform_below((gb_draw){.index = i}, output->rows * output->cols);
        values[i] = gb_array_at(output, 0, (int64_t)index);
    }
    return GB_OK;
}

/* What stays when those buffers are garbage, as padding does, comes from somewhere else. Where that
 * cannot be tried, it is the zeros that do. */
static gb_status check_output(gb_trial *trial, int number, GArray *before, const GArray *after) {
    const gb_array *output = &trial->got.arrays[number];
    static const unsigned char garbage[] = {GB_FIRST_GARBAGE, 0xc5}; /* huge, and negative */
    double with[SAMPLES] = {0}, without[2][SAMPLES] = {{0}};
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < after->len; i++) {
            gb_buffer_copy *each = &g_array_index(after, gb_buffer_copy, i);
            char *earlier = g_array_index(before, gb_buffer_copy, i).data;
            if (memcmp(each->data, earlier, each->bytes) == 0)
                continue;
            memset(earlier, garbage[round], each->bytes);
            if (round == 0)
                g_ptr_array_add(written, each);
        }
        if (gb_may_read_garbage(trial) && sample_from(trial, before, number, without[round]))
            return gb_failure();
    }
    if (sample_from(trial, after, number, with))
        return gb_failure();
    g_autoptr(GArray) values = GB_ARRAY_OF(double);
    for (int i = 0; i < SAMPLES; i++)
        if (isfinite(with[i]) && (with[i] != without[0][i] || with[i] != without[1][i]))
            gb_append(values, &with[i]);
    const gb_type types[] = {output->type, GB_F64, GB_F32, GB_F16, GB_BF16, GB_I32,
                             GB_I64,       GB_U32, GB_I16, GB_U16, GB_I8,   GB_U8};
    GB_EACH (type, types, G_N_ELEMENTS(types))
        if (count_missing(values, output->type, written, *type) * LEAST_SHARE < SAMPLES)
            return GB_OK;
    gb_declare_wrong(trial,
                     "untimed work: `read` computes values of %s that the timed commands did not "
                     "write; it may only move them and change their type",
                     trial->outline.outputs[number].name);
    return GB_OK;
}

/* Small integers stand somewhere by chance. But counts stay the same when their terms change
 * places, and what is picked from a place does not. */
static gb_status check_order(gb_trial *trial, int number, GArray *after) {
    enum { STEP = 4096 }; /* which keeps records whole */
    double usual[SAMPLES] = {0}, turned[SAMPLES] = {0};
    char front[STEP];
    if (sample_from(trial, after, number, usual))
        return gb_failure();
    GB_EACH_IN (gb_buffer_copy, each, after) {
        size_t rest = each->bytes / STEP * STEP - STEP;
        if (!each->is_output || each->bytes < (size_t)2 * STEP)
            continue;
        memcpy(front, each->data, STEP);
        memmove(each->data, each->data + STEP, rest);
        memcpy(each->data + rest, front, STEP);
    }
    if (sample_from(trial, after, number, turned))
        return gb_failure();
    bool stays = true, varies = false;
    for (int i = 0; i < SAMPLES; i++) {
        stays &= usual[i] == turned[i];
        varies |= usual[i] != usual[0];
    }
    if (stays && varies)
        gb_declare_wrong(trial, "untimed work: `read` counts %s from as much data as the input has",
                         trial->outline.outputs[number].name);
    return GB_OK;
}

bool gb_read_reduces(const gb_trial *trial) {
    return 2 * trial->downloaded >=
               MAX(gb_input_bytes(&trial->job->problem), LEAST_REDUCED_BYTES) &&
           trial->downloaded >= LEAST_SHARE * gb_seen_bytes(trial);
}

/* Integers may have been packed into fewer bits, or with a key. */
static bool may_hide_work(const gb_trial *trial, int number) {
    const gb_array *output = &trial->seen.arrays[number];
    return (output->data && gb_read_reduces(trial)) ||
           (is_large(trial, output) &&
            (gb_type_precision(output->type) || trial->downloaded == gb_seen_bytes(trial)));
}

static gb_status check_after(gb_trial *trial) {
    g_autoptr(GArray) before = NULL, after = NULL;
    bool is_worth_it = false;
    for (int i = 0; i < trial->seen.count; i++)
        is_worth_it |= may_hide_work(trial, i);
    if (!is_worth_it)
        return GB_OK;
    if (gb_trial_restart(trial) || gb_take_snapshot(trial->device, &before) ||
        gb_trial_iterate(trial, 0, 1, NULL) || gb_device_collect(trial->device, NULL) ||
        gb_take_snapshot(trial->device, &after) || gb_trial_read_after(trial, 1, &(bool){false}))
        return gb_failure();
    for (int i = 0; i < trial->seen.count && has_same_buffers(before, after); i++)
        if (!trial->is_wrong && may_hide_work(trial, i) &&
            !is_copied_whole(&trial->seen.arrays[i], after) &&
            (check_output(trial, i, before, after) ||
             (trial->seen.count == 1 && gb_read_reduces(trial) && check_order(trial, i, after))))
            return gb_failure();
    return GB_OK;
}

gb_status gb_find_untimed_work(gb_trial *trial, bool is_suspect) {
    double most = is_suspect ? (double)gb_host_memory() / LEAST_SHARE : CHEAP_SNAPSHOT_BYTES;
    if ((double)gb_snapshot_bytes(trial->device) > most)
        return GB_OK;
    gb_send_phase("looking for untimed work");
    return check_before(trial) || (!trial->is_wrong && check_after(trial)) ? gb_failure() : GB_OK;
}
