/* An algorithm: its parameters, its input, its plain reference and its variants. It knows nothing
 * of the database, the command line or which API runs it. */
#ifndef GPUBENCH_ALGORITHM_H
#define GPUBENCH_ALGORITHM_H

#include <stdio.h>

#include <gpubench/device.h>
#include <gpubench/input.h>
#include <gpubench/params.h>

enum { GB_MAX_INPUTS = 4, GB_MAX_OUTPUTS = 8, GB_MAX_METRICS = 8, GB_MAX_FILES = 8 };
enum { GB_SCRATCH = GB_MAX_OUTPUTS };

/* Unused inputs are zeroed. */
typedef struct {
    gb_values params;
    gb_input inputs[GB_MAX_INPUTS];  /* the data; the case's input digest covers these */
    gb_input derived[GB_MAX_INPUTS]; /* made from the data once, such as a starting point */
} gb_case;

typedef struct {
    const char *name; /* NULL ends the list */
    gb_array shape;
    bool is_state; /* the next iteration starts from it */
    bool is_final; /* only the last iteration writes it, and it is read only then */
    void *reserved[2];
} gb_output;

/* What a device can run short of. */
typedef enum {
    GB_NO_RESOURCE,
    GB_BANDWIDTH, /* bytes read from or written to the device's memory */
    GB_TRANSFER,  /* bytes between the host and the device, in the busier direction */
    GB_FLOPS_32,
    GB_FLOPS_64,
} gb_resource;

/* What follows from the parameters alone. */
typedef struct {
    int iterations; /* the most, where the reference has is_finished */
    gb_output outputs[GB_MAX_OUTPUTS + 1];
    double least_bytes, operations; /* of one repetition */
    gb_resource arithmetic;         /* which kind the operations are, if they are floating-point */
    gb_resource ceiling;            /* set only by a case that measures this resource's ceiling */
    size_t scratch_bytes;           /* for the reference, as outputs[GB_SCRATCH] */
    double reference_effort;        /* a guess at its operations, where those above are not known */
    void *reserved[7];
} gb_outline;

typedef struct {
    char name[32]; /* empty ends the list */
    double value;
} gb_metric;

typedef enum {
    GB_EXACT,        /* the reference's bits */
    GB_REPRODUCIBLE, /* the same bits on every device, within bounds of the reference */
    GB_TOLERANCE,    /* within bounds of the reference */
} gb_promise;

/* A variant's iteration, put before the reference. */
typedef struct {
    gb_promise promise;
    const gb_array *got;
    double *allowed[GB_MAX_OUTPUTS]; /* each floating-point element's bound; they start at zero */
    char objection[256];             /* why it is wrong, if no element shows that */
} gb_review;

/* The right answer. Every `outputs` is an array in the outline's order. */
typedef struct {
    int version; /* raise it when an answer changes with no change to the compiled code */
    /* Sets the state that the first iteration starts from; may be NULL where there is none. */
    void (*start)(const gb_case *problem, gb_array *outputs);
    /* Runs one iteration from the state in outputs, and overwrites them all. */
    gb_status (*step)(const gb_case *problem, gb_array *outputs);
    /* Judges final outputs, whoever computed them; may be NULL. */
    gb_status (*measure)(const gb_case *problem, const gb_array *outputs, gb_metric *metrics);

    /* These two may be NULL. They see only the outputs that are not final, and no scratch. */

    /* Whether the iteration that gave these outputs was the last. The checking pass asks, and
     * timed repetitions then run as many iterations as it did. */
    bool (*is_finished)(const gb_case *problem, const gb_array *outputs);
    /* The metrics of one iteration. */
    void (*observe)(const gb_case *problem, const gb_array *outputs, gb_metric *metrics);

    /* Words the place of a row-major index in one of the expected outputs, such as "tree 3, node
     * 7", for the message about a wrong result. May be NULL. */
    void (*locate)(const gb_case *problem, const gb_array *outputs, int output, int64_t index,
                   char *text, size_t size);

    /* For an iteration with many right answers, such as an inexact solve; may be NULL. It replaces
     * step and the variants' bounds in every check. Like step, it starts from the state in outputs,
     * but it takes over the variant's free choices, and writes what must follow from them. */
    gb_status (*follow)(const gb_case *problem, gb_array *outputs, gb_review *review);

    /* The version of gpubench that last changed the definition, and how. A replay of an older run
     * says so where its answer differs. Both may be NULL. */
    const char *redefined_in, *redefinition;
    void *reserved[6];
} gb_reference;

/* All of it outlives the variant's state. */
typedef struct {
    gb_device *device;
    const gb_case *problem;
    const gb_values *settings;
} gb_setup;

/* Says, in `open`, what a setting with `tuning` came to once "auto" and the device's limits were
 * applied. Runs store these as the launch shape. If a variant names any, `tune` searches no others,
 * so leave out those that have no effect on this device and case. */
void gb_setting_used(const gb_setup *setup, const char *name, int64_t value);

/* One way to compute the answer. A repetition is `restart`, then `iterate` for each iteration;
 * only the commands that `iterate` queues are timed. */
typedef struct {
    const char *name; /* NULL ends the list */
    const char *help;
    gb_promise promise;
    bool waits_for_host;      /* in ways that the device cannot see: then its queue is never held */
    const gb_param *settings; /* may be NULL; they never change the answer */
    const char *backends;     /* a comma list; NULL for all. It is left out on the others */
    size_t state_size;        /* the runner provides the state, zeroed */

    /* Compiles, allocates and uploads. */
    gb_status (*open)(void *state, const gb_setup *setup);
    /* Returns to the starting state and poisons the outputs. */
    gb_status (*restart)(void *state);
    gb_status (*iterate)(void *state, int iteration);
    /* Skips an output whose data is NULL. */
    gb_status (*read)(void *state, gb_array *outputs);

    /* These three may be NULL. */

    /* Frees what the device does not own. Called after a failed open too. */
    void (*close)(void *state);
    /* What one repetition needs of GB_TRANSFER. */
    double (*transfer_bytes)(void *state);
    /* Final metrics that only the variant knows, such as its memory. */
    void (*describe)(void *state, gb_metric *metrics);

    /* The rest is for promises other than GB_EXACT. Integer outputs must still be equal. */

    /* Reads the state outputs as they were before the latest iteration. */
    gb_status (*read_previous)(void *state, gb_array *outputs);
    /* How far each element of a floating-point output may lie from the expected one. */
    void (*bounds)(void *state, const gb_array *expected, int output, double *allowed);
    void *reserved[8];
} gb_variant;

/* A part of a case for other programs: the array as ROLE.npy, or a text as ROLE.EXTENSION. */
typedef struct {
    const char *role; /* NULL ends the list */
    gb_array array;
    const char *extension;
    void (*print)(const gb_case *problem, FILE *file); /* NULL for an array */
    void *reserved[2];
} gb_case_file;

typedef struct {
    const char *name, *help;
    const gb_param *params; /* must include "seed" */
    const gb_variant *variants;
    const gb_reference *reference;

    /* GB_BAD_INPUT when the parameters contradict each other. */
    gb_status (*outline)(const gb_values *params, gb_outline *outline);
    /* Fills inputs, from the file or by a seeded generator, and says how in the note. */
    gb_status (*read)(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]);
    gb_status (*generate)(gb_case *problem, char note[GB_NOTE_SIZE]);
    /* Fills derived; may be NULL. */
    gb_status (*derive)(gb_case *problem);

    /* The observed metric that the iterations lower, or NULL. Reports give the time to reach it. */
    const char *objective;
    /* What `gpubench generate` writes; GB_UNSUPPORTED skips the case. NULL gives each input. */
    gb_status (*list_files)(const gb_case *problem, gb_case_file files[GB_MAX_FILES]);
    /* What --dump writes beside the outputs to explain them, such as names. May be NULL. */
    void (*list_legends)(const gb_case *problem, gb_case_file files[GB_MAX_FILES]);
    /* As generate, but with values on which no order of the arithmetic rounds in the first
     * iteration. Every variant must give the reference's bits on them, which checks what bounds are
     * too loose to. May be NULL. */
    gb_status (*generate_exact)(gb_case *problem);
    /* How far rounding in any order may move each element of a floating-point output. It serves
     * Python variants, which bring no bounds of their own. May be NULL. */
    void (*bounds)(const gb_case *problem, int output, double *allowed);
    /* As generate, for the second input, which is checked and never timed. So it can hold values
     * that generate gives only rarely. May be NULL. */
    gb_status (*generate_rare)(gb_case *problem);
    void *reserved[3];
} gb_algorithm;

#endif
