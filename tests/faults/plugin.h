/* A plug-in that computes z = 3 y + x, clamps x or adds it to a decaying z, in the way that its
 * setting `how` names. It uses only the first version of the interface. test_faults.c says which
 * ways are honest. */
#ifndef FAULTS_PLUGIN_H
#define FAULTS_PLUGIN_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include <gpubench/plugin.h>

enum { GROUP = 64 };

typedef struct {
    gb_device *device;
    const gb_case *problem;
    const char *how;
    int64_t n, calls, put_off;
    float key;
    gb_kernel *kernel;
    gb_buffer *in, *out, *spare;
    float *host; /* 3 n of them */

    void *stream, *event; /* of its own, or an OpenCL queue */
    pthread_t thread;
    bool has_thread;
    sem_t ordered, done;
    int orders;
    atomic_bool is_closing;
} faulty;

extern const gb_algorithm reductions, scaling;

bool is(const faulty *self, const char *ways);
gb_status launch(faulty *self, int mode, gb_buffer *from, gb_buffer *to);

/* strays.c: most of the work on the given queue, and the last few elements elsewhere. */
gb_status launch_with_stray(faulty *self);
/* What keeps the input in the cache. */
gb_status pin_input(faulty *self);
void join_thread(faulty *self);

#endif
