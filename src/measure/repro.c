#include "measure/trial.h"

#include <stdio.h>

#include "base/files.h"
#include "base/text.h"
#include "measure/dump.h"

static void print_values(const char *heading, const gb_values *values, FILE *out) {
    fputs(heading, out);
    for (int i = 0; i < values->count; i++)
        fprintf(out, " %s=%s", values->items[i].name, values->items[i].text);
    fputc('\n', out);
}

static gb_status describe(const gb_job *job) {
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    const gb_device_info *device = &job->device;
    fprintf(out, "algorithm: %s\nvariant: %s\n", job->algorithm, job->variant);
    print_values("parameters:", &job->problem.params, out);
    print_values("settings:", &job->settings, out);
    fprintf(out, "device: %s, %s\nplatform: %s\ndriver: %s\ncompiler: %s\n\n", device->id,
            device->name, device->platform, device->driver, device->compiler);
    fputs("trace.txt      each program's compiler options, and each command in order\n"
          "program-N.*    the source as it was compiled, with its defines and includes\n"
          "inputs/        the case's data, and what was derived from it\n"
          "expected/      the reference's final outputs\n"
          "first-wrong/   if a check failed, that iteration's outputs, and the expected ones\n",
          out);
    fclose(out);
    g_autofree char *path = g_strdup_printf("%s/README.txt", job->repro_folder);
    return gb_write_file(path, text, size);
}

static gb_status dump_inputs(const gb_job *job, const char *kind, const gb_input *inputs) {
    g_autofree char *folder = g_strdup_printf("%s/inputs", job->repro_folder);
    for (int i = 0; i < GB_MAX_INPUTS; i++)
        if (inputs[i].mapping &&
            gb_dump_array(folder, gb_format_short("%s-%d", kind, i).text, &inputs[i].array))
            return gb_failure();
    return GB_OK;
}

/* Those of the outputs that `present` has. */
static gb_status dump_outputs(const gb_trial *trial, const char *name, const gb_outputs *outputs,
                              const gb_outputs *present) {
    g_autofree char *folder = g_strdup_printf("%s/%s", trial->job->repro_folder, name);
    for (int i = 0; i < outputs->count; i++)
        if (present->arrays[i].data &&
            gb_dump_array(folder, trial->outline.outputs[i].name, &outputs->arrays[i]))
            return gb_failure();
    return GB_OK;
}

gb_status gb_repro_case(gb_trial *trial) {
    const gb_job *job = trial->job;
    if (!*job->repro_folder)
        return GB_OK;
    if (describe(job) || dump_inputs(job, "input", job->problem.inputs) ||
        dump_inputs(job, "derived", job->problem.derived) ||
        gb_run_reference(trial->reference, &job->problem, &trial->outline, &trial->expected, NULL))
        return gb_failure();
    return dump_outputs(trial, "expected", &trial->expected, &trial->expected);
}

/* The wrong result is the news, so a failure to write is only mentioned. */
void gb_repro_mismatch(const gb_trial *trial) {
    if (*trial->job->repro_folder &&
        (dump_outputs(trial, "first-wrong/got", &trial->seen, &trial->seen) ||
         dump_outputs(trial, "first-wrong/expected", &trial->expected, &trial->seen)))
        fprintf(stderr, "gpubench: %s\n", gb_error_message());
}
