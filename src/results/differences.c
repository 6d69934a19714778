#include "results/differences.h"

#include <glib.h>

#include "base/text.h"

static const char *or_none(const char *text) {
    return *text ? text : "none";
}

char **gb_differences(const gb_measurement_record *old, const gb_measurement_record *new,
                      gb_aspects aspects) {
#define BOTH(member) .old = old->member, .new = new->member
    const struct {
        const char *what, *old, *new;
        gb_aspects aspect;
        bool is_digest; /* the values mean nothing to a reader */
    } facts[] = {
        {"backend", BOTH(device->backend), GB_ASPECT_MACHINE},
        {"hardware", BOTH(hardware), GB_ASPECT_MACHINE},
        {"host", BOTH(run->host), GB_ASPECT_MACHINE},
        {"version of gpubench", BOTH(run->version), GB_ASPECT_MACHINE},
        {"launch shape", BOTH(launch_shape), GB_ASPECT_SHAPE},
        {"kernel source", BOTH(kernel_digest), GB_ASPECT_KERNELS, .is_digest = true},
        {"kernel's specialisation", BOTH(kernel_options), GB_ASPECT_KERNELS},
        {"platform", BOTH(device->platform), GB_ASPECT_SOFTWARE},
        {"driver", BOTH(device->driver), GB_ASPECT_SOFTWARE},
        {"compiler", BOTH(device->compiler), GB_ASPECT_SOFTWARE},
        {"build or setting of the driver's libraries", BOTH(device->stack_digest),
         GB_ASPECT_KERNELS, .is_digest = true},
        {"host compiler's options", BOTH(run->compiler_flags), GB_ASPECT_SOFTWARE},
        {"build of gpubench", BOTH(run->build_commit), GB_ASPECT_SOFTWARE},
        {"environment", BOTH(run->environment), GB_ASPECT_SOFTWARE},
        {"system", BOTH(run->system), GB_ASPECT_SOFTWARE},
    };
#undef BOTH
    char **phrases = g_new0(char *, G_N_ELEMENTS(facts) + 1), **next = phrases;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (!(facts[i].aspect & aspects) || g_str_equal(facts[i].old, facts[i].new))
            continue;
        *next++ = facts[i].is_digest
                      ? g_strdup_printf("the %s changed", facts[i].what)
                      : g_strdup_printf("the %s was %.300s, and is %.300s", facts[i].what,
                                        or_none(facts[i].old), or_none(facts[i].new));
    }
    return phrases;
}

int gb_device_likeness(const gb_measurement_record *a, const gb_measurement_record *b) {
    if (!g_str_equal(a->device->backend, b->device->backend))
        return 0;
    return 1 + g_str_equal(a->device->id, b->device->id) +
           2 * g_str_equal(a->device->uuid, b->device->uuid) +
           4 * g_str_equal(a->device->platform, b->device->platform) +
           8 * g_str_equal(a->problem.input_digest, b->problem.input_digest) +
           16 * g_str_equal(a->hardware, b->hardware);
}
