/* Checksums and bandwidth, as a CPU takes them and as a GPU does. PoCL stands in for both. */
#include <math.h>
#include <stdlib.h>

#include "device/state.h"
#include "support/devices.h"
#include "support/test.h"

static gb_device_info info;

static gb_fingerprint fingerprint_of(gb_device *device, gb_buffer *buffer, const char *bytes) {
    gb_fingerprint fingerprint;
    assert_ok(gb_upload(device, (gb_step){.stage = "upload"}, buffer, bytes, buffer->bytes));
    assert_ok(gb_finish(device));
    assert_ok(gb_fingerprint_of(device, buffer, buffer->bytes, &fingerprint));
    return fingerprint;
}

static void expect_changes_found(gb_device *device, size_t size) {
    char *bytes = gb_new(size, 1);
    gb_buffer *buffer = NULL;
    assert_ok(gb_buffer_new(device, size, &buffer));
    gb_fingerprint before = fingerprint_of(device, buffer, bytes);
    gb_fingerprint after = fingerprint_of(device, buffer, bytes);
    size_t first = 0, last = 0;
    assert_false(gb_find_change(&before, &after, size, &first, &last));
    const size_t places[] = {0, size / 3, size - 1};
    for (size_t i = 0; i < LENGTH(places); i++) {
        bytes[places[i]] = (char)0x80;
        after = fingerprint_of(device, buffer, bytes);
        bytes[places[i]] = 0;
        assert_true(gb_find_change(&before, &after, size, &first, &last));
        assert_in_range(places[i], first, last);
        assert_in_range(last - first, 0, size / GB_SECTIONS + 4);
    }
    free(bytes);
}

static void any_changed_byte_is_found_in_its_section(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 7, 256, 1001, (5 << 20) + 3};
    for (int is_cpu = 0; is_cpu < 2; is_cpu++) {
        info.is_cpu = is_cpu;
        gb_device *device = open_device(&info);
        assert_int_equal(gb_sums_on_device(device), !is_cpu);
        for (size_t i = 0; i < LENGTH(sizes); i++)
            expect_changes_found(device, sizes[i]);
        gb_device_close(device);
    }
}

static void a_gpu_measures_its_bandwidth_once_it_has_flushed(void **state) {
    (void)state;
    info.is_cpu = false;
    info.cache_bytes = 4 << 20;
    gb_device *device = open_device(&info);
    double before = 1, after = 0;
    uint64_t last_word = 0;
    assert_ok(gb_device_bandwidth(device, INFINITY, &before) || gb_device_flush_cache(device) ||
              gb_device_bandwidth(device, INFINITY, &after) ||
              gb_fetch_unseen(device, device->cache_filler, (8 << 20) - 8, &last_word, 8));
    assert_true(before == 0 && after > 0 && last_word != 0);
    gb_device_close(device);
}

/* Only the pages that are touched take memory. */
static void nvidias_far_fills_go_by_a_kernel(void **state) {
    (void)state;
    const size_t far = (size_t)2047 << 20;
    gb_device_info nvidia = info;
    nvidia.compute_capability = 90;
    if (info.max_allocation_bytes < far + 11)
        skip();
    gb_device *device = open_device(&nvidia);
    gb_buffer *buffer = NULL;
    char bytes[12] = "";
    assert_ok(gb_buffer_new(device, far + 11, &buffer));
    gb_submission fill = {
        .kind = GB_FILL, .buffer = buffer, .offset = far, .bytes = 11, .byte = 'a'};
    assert_ok(gb_submit_unseen(device, fill) || gb_erase(device, buffer, far + 1, 9) ||
              gb_fetch_unseen(device, buffer, far, bytes, 11));
    assert_string_equal(bytes, "a~~~~~~~~~a");
    gb_device_close(device);
}

int main(void) {
    if (!find_pocl(&info))
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_changed_byte_is_found_in_its_section),
        cmocka_unit_test(nvidias_far_fills_go_by_a_kernel),
        cmocka_unit_test(a_gpu_measures_its_bandwidth_once_it_has_flushed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
