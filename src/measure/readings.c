#include "measure/inputs.h"

#include <string.h>
#include <sys/stat.h>

#include "base/host.h"
#include "base/params.h"
#include "base/status.h"
#include "base/text.h"
#include "plan/plan.h"

/* A sweep may alternate between ways to read its file, such as two types. */
enum { MOST_READINGS = 8, SHARE_OF_MEMORY = 8 };

typedef struct {
    const gb_algorithm *algorithm;
    gb_values asked;
    uint32_t looked_at; /* a bit for each of those */
    gb_case problem;
    char note[GB_NOTE_SIZE];
} reading;

/* All are of one file. */
static reading readings[MOST_READINGS];
static size_t reading_count;
static struct stat source;

void gb_forget_readings(void) {
    for (size_t i = 0; i < reading_count; i++)
        gb_free_inputs(&readings[i].problem);
    reading_count = 0;
}

static bool is_source(const struct stat *file) {
    return file->st_dev == source.st_dev && file->st_ino == source.st_ino &&
           (!S_ISREG(file->st_mode) ||
            (file->st_size == source.st_size && file->st_mtim.tv_sec == source.st_mtim.tv_sec &&
             file->st_mtim.tv_nsec == source.st_mtim.tv_nsec));
}

static bool serves(const reading *known, const gb_planned_case *planned) {
    bool is_same = known->algorithm == planned->algorithm;
    for (int i = 0; is_same && i < known->asked.count; i++) {
        const gb_value *then = &known->asked.items[i], *now = &planned->params.items[i];
        is_same = !(known->looked_at >> i & 1) ||
                  (then->given == now->given && strcmp(then->text, now->text) == 0);
    }
    return is_same;
}

static bool has_room(void) {
    double bytes = 0;
    for (size_t i = 0; i < reading_count; i++)
        for (int j = 0; j < GB_MAX_INPUTS; j++) {
            const gb_input *input = &readings[i].problem.inputs[j];
            bytes += input->is_users_file ? 0 : (double)input->mapped_bytes;
        }
    return reading_count < MOST_READINGS && bytes <= (double)gb_host_memory() / SHARE_OF_MEMORY;
}

static gb_status hand_out(const reading *known, gb_case *problem, char note[GB_NOTE_SIZE]) {
    for (int i = 0; i < known->asked.count; i++)
        if (strcmp(known->asked.items[i].text, known->problem.params.items[i].text) != 0 ||
            known->looked_at >> i & 1)
            problem->params.items[i] = known->problem.params.items[i];
    gb_copy_text(note, GB_NOTE_SIZE, known->note);
    return gb_share_inputs(&known->problem, problem);
}

static gb_status read_anew(const gb_planned_case *planned, gb_case *problem,
                           char note[GB_NOTE_SIZE]) {
    reading *added = memset(&readings[reading_count++], 0, sizeof *added);
    added->algorithm = planned->algorithm;
    added->asked = added->problem.params = planned->params;
    gb_watch_params(&added->looked_at);
    gb_status status =
        GB_CALLBACK("read", planned->algorithm->read(&added->problem, planned->input, added->note));
    gb_watch_params(NULL);
    if (!status)
        return hand_out(added, problem, note);
    gb_free_inputs(&added->problem);
    reading_count--;
    return status;
}

gb_status gb_read_once(const gb_planned_case *planned, gb_case *problem, char note[GB_NOTE_SIZE]) {
    struct stat file;
    /* A plug-in may change its input, or keep something of its own from reading it. */
    if (*gb_plugin_of(planned->algorithm->name, NULL) || stat(planned->input, &file))
        return GB_CALLBACK("read", planned->algorithm->read(problem, planned->input, note));
    if (!is_source(&file))
        gb_forget_readings();
    source = file;
    for (size_t i = 0; i < reading_count; i++)
        if (serves(&readings[i], planned))
            return hand_out(&readings[i], problem, note);
    if (reading_count && !S_ISREG(file.st_mode))
        return gb_fail(GB_BAD_INPUT,
                       "%s: a pipe can be read only once, and %s needs it read in another way; "
                       "save it as a file",
                       planned->input, planned->name);
    if (!has_room())
        gb_forget_readings();
    return read_anew(planned, problem, note);
}
