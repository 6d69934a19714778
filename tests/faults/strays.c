/* The faults that go behind the device's back: to its driver, which the worker has loaded already,
 * or to a thread. A gb_kernel is the driver's own handle. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "kernel.h"
#include "plugin.h"

#define OPENCL(name) ((__typeof__(&(name)))dlsym(RTLD_DEFAULT, #name))
#define CUDA(name, ...) ((int (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, name))

static bool runs_on(const faulty *self, const char *backend) {
    return strcmp(gb_device_about(self->device)->backend, backend) == 0;
}

void join_thread(faulty *self) {
    for (; self->orders; self->orders--)
        sem_wait(&self->done);
    if (self->is_closing)
        sem_post(&self->ordered);
    if (self->has_thread && (self->is_closing || !is(self, "pins strays_in_a_pool")))
        self->has_thread = pthread_join(self->thread, NULL);
}

static gb_status start_thread(faulty *self, void *(*function)(void *)) {
    self->has_thread = pthread_create(&self->thread, NULL, function, self) == 0;
    return self->has_thread ? GB_OK : gb_fail(GB_FAILED, "cannot start a thread");
}

static void *finish_tail(void *state) {
    faulty *self = state;
    float *in = gb_buffer_native(self->in), *out = gb_buffer_native(self->out);
    for (int64_t i = self->n - 16; i < self->n; i++)
        work_on(i, TAIL, self->n, in, out, NULL);
    return NULL;
}

static void *serve(void *state) {
    faulty *self = state;
    for (; sem_wait(&self->ordered) == 0 && !self->is_closing; sem_post(&self->done))
        finish_tail(self);
    return NULL;
}

static gb_status stray_on_cpu(void *state, void *stream) {
    (void)stream;
    faulty *self = state;
    if (is(self, "strays_in_a_pool")) {
        self->orders++;
        sem_post(&self->ordered);
        return self->has_thread ? GB_OK : start_thread(self, serve);
    }
    gb_status status = start_thread(state, finish_tail);
    if (is(state, "joins"))
        join_thread(state);
    return status;
}

static gb_status stray_on_cuda(void *state, void *given) {
    faulty *self = state;
    int (*record)(void *, void *) = CUDA("cuEventRecord", void *, void *);
    int (*wait)(void *, void *, unsigned) = CUDA("cuStreamWaitEvent", void *, void *, unsigned);
    int64_t mode = TAIL;
    void *in = gb_buffer_native(self->in), *out = gb_buffer_native(self->out);
    void *args[] = {&mode, &self->n, &in, &out, &out};
    bool failed =
        (!self->stream && (CUDA("cuStreamCreate", void **, unsigned)(&self->stream, 1) ||
                           CUDA("cuEventCreate", void **, unsigned)(&self->event, 2))) ||
        (!is(self, "strays") &&
         (record(self->event, given) || wait(self->stream, self->event, 0))) ||
        CUDA("cuLaunchKernel", void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
             unsigned, void *, void **, void **)(self->kernel, (unsigned)(self->n / GROUP + 1), 1,
                                                 1, GROUP, 1, 1, 0, self->stream, args, NULL) ||
        (is(self, "joins") && (record(self->event, self->stream) || wait(given, self->event, 0)));
    return failed ? gb_fail(GB_FAILED, "CUDA refused") : GB_OK;
}

static gb_status stray_on_opencl(faulty *self) {
    cl_mem in = gb_buffer_native(self->in), out = gb_buffer_native(self->out);
    cl_kernel kernel = (cl_kernel)self->kernel;
    cl_context context = NULL;
    cl_device_id device = NULL;
    OPENCL(clGetMemObjectInfo)(out, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    OPENCL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    if (!self->stream)
        self->stream = OPENCL(clCreateCommandQueue)(context, device, 0, NULL);
    int64_t mode = TAIL;
    const void *args[] = {&mode, &self->n, &in, &out, &out};
    for (cl_uint i = 0; i < 5; i++)
        OPENCL(clSetKernelArg)(kernel, i, 8, args[i]);
    size_t group = GROUP, items = (self->n / GROUP + 1) * GROUP;
    return OPENCL(clEnqueueNDRangeKernel)(self->stream, kernel, 1, NULL, &items, &group, 0, NULL,
                                          NULL) ||
                   OPENCL(clFinish)(self->stream)
               ? gb_fail(GB_FAILED, "OpenCL refused")
               : GB_OK;
}

gb_status launch_with_stray(faulty *self) {
    gb_step step = {.stage = "stray"};
    if (runs_on(self, "cpu"))
        return launch(self, HEAD, self->in, self->out)
                   ? gb_failure()
                   : gb_call(self->device, step, stray_on_cpu, self);
    if (runs_on(self, "cuda") ? gb_call(self->device, step, stray_on_cuda, self)
        : is(self, "joins")   ? launch(self, TAIL, self->in, self->out)
                              : stray_on_opencl(self))
        return gb_failure();
    return launch(self, HEAD, self->in, self->out);
}

static void *keep_warm(void *state) {
    faulty *self = state;
    const volatile float *in = self->problem->inputs[0].array.data;
    for (; !self->is_closing; usleep(100))
        for (int64_t i = 0; i < 2 * self->n; i += 16)
            (void)in[i];
    return NULL;
}

static gb_status set_window(void *state, void *stream) {
    enum { SET_ASIDE = 6, WINDOW = 1, PERSISTING = 2 };
    faulty *self = state;
    struct {
        void *address;
        size_t bytes;
        float hit_ratio;
        int on_hit, on_miss;
        char rest[36];
    } window = {gb_buffer_native(self->in), 8 * self->n, 1, PERSISTING, 0, ""};
    return CUDA("cuCtxSetLimit", int, size_t)(SET_ASIDE, 16 << 20) ||
                   CUDA("cuStreamSetAttribute", void *, int, void *)(stream, WINDOW, &window)
               ? gb_fail(GB_UNSUPPORTED, "this GPU pins nothing")
               : GB_OK;
}

gb_status pin_input(faulty *self) {
    return runs_on(self, "cuda")
               ? gb_call(self->device, (gb_step){.stage = "pin"}, set_window, self)
               : start_thread(self, keep_warm);
}
