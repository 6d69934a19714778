#include "support/remembering.h"

#include <string.h>

#include "base/digest.h"
#include "device/backend.h"
#include "support/test.h"

static const gb_backend *real_backend;

static gb_status build_once(void *state, const gb_build *build, void **program) {
    static struct {
        gb_digest text;
        void *program;
    } built[32];
    gb_digest text = gb_digest_bytes(build->text, strlen(build->text));
    size_t i = 0;
    while (built[i].program && !gb_digest_equal(built[i].text, text))
        assert_true(++i < LENGTH(built));
    built[i].text = text;
    if (!built[i].program)
        assert_ok(real_backend->build(state, build, &built[i].program));
    *program = built[i].program;
    return GB_OK;
}

gb_device *open_remembering_device(const gb_device_info *info) {
    static gb_backend backend;
    real_backend = gb_backend_named(info->backend);
    backend = *real_backend;
    if (!info->runs_c)
        backend.build = build_once;
    gb_device *device = NULL;
    assert_ok(gb_device_open(&backend, info, NULL, &device));
    return device;
}
