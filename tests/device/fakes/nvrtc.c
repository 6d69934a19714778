/* NVRTC of version MAJOR. Its machine code is the architecture's name. */
#include "fakes/fake.h"

static const int architectures[] = {MAJOR == 12 ? 70 : 75, 80, 86, 87, 90};
static char code[16];

int nvrtcVersion(int *major, int *minor) {
    *major = MAJOR;
    *minor = 8;
    return 0;
}

int nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof architectures / sizeof *architectures;
    return 0;
}

int nvrtcGetSupportedArchs(int *list) {
    memcpy(list, architectures, sizeof architectures);
    return 0;
}

int nvrtcCompileProgram(void *program, int count, const char *const *options) {
    (void)program;
    snprintf(code, sizeof code, "%s", strchr(options[count - 1], '=') + 1);
    fake_note("compile", code);
    return 0;
}

int nvrtcGetCUBINSize(void *program, size_t *size) {
    (void)program;
    *size = sizeof code;
    return 0;
}

int nvrtcGetCUBIN(void *program, char *cubin) {
    (void)program;
    memcpy(cubin, code, sizeof code);
    return 0;
}

// clang-format off
IDLE_CALL(nvrtcGetErrorString) IDLE_CALL(nvrtcCreateProgram) IDLE_CALL(nvrtcDestroyProgram)
IDLE_CALL(nvrtcGetProgramLogSize) IDLE_CALL(nvrtcGetProgramLog)
IDLE_CALL(nvrtcGetPTXSize) IDLE_CALL(nvrtcGetPTX)
IDLE_CALL(nvrtcAddNameExpression) IDLE_CALL(nvrtcGetLoweredName)
    // clang-format on
