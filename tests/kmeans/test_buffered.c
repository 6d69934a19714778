/* What `buffered` moves, keeps and times. All cases share one compiled kernel. */
#include <string.h>

#include "checking.h"

#define SHAPE "shape=gpu group_size=64 item_points=2 replicas=4"

enum { CHUNK_POINTS = 100, POINT_BYTES = 16, LABEL_BYTES = 1, MOST_CHUNKS = 16 };
enum { SLOT_BYTES = CHUNK_POINTS * (POINT_BYTES + LABEL_BYTES), RING_SLOTS = 3 };

static gb_device_info pocl;

static test_case *points(int n, layout order) {
    return open_case(text_of("n=%d d=4 k=3 iterations=3", n), one_binade, order);
}

static gb_status start_pool(open_variant *opened, const test_case *of, int pool_bytes,
                            const char *more) {
    const char *settings = text_of(SHAPE " chunk=%d device_memory=%d %s",
                                   CHUNK_POINTS * POINT_BYTES, pool_bytes, more);
    return start_variant(opened, of, &pocl, "buffered", settings);
}

typedef struct {
    int uploads[MOST_CHUNKS], passes[MOST_CHUNKS];
    int upload_count, pass_count;
} traffic;

static traffic traffic_of_iteration(open_variant *opened, int iteration) {
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    assert_ok(gb_device_collect(opened->device, NULL));
    assert_ok(opened->variant->iterate(opened->state, iteration));
    assert_ok(gb_device_collect(opened->device, timeline));
    traffic seen = {0};
    for (size_t i = 0; i < timeline->len; i++) {
        gb_step step = g_array_index(timeline, gb_timed_step, i).step;
        bool is_upload = strcmp(step.stage, "upload") == 0;
        bool is_pass = strcmp(step.stage, "fused") == 0;
        assert_true(step.has_chunk || !(is_upload || is_pass));
        assert_in_range(step.chunk, 0, MOST_CHUNKS - 1);
        seen.uploads[step.chunk] += is_upload;
        seen.upload_count += is_upload;
        seen.passes[step.chunk] += is_pass;
        seen.pass_count += is_pass;
    }
    return seen;
}

static void expect_traffic(open_variant *opened, int chunks, int uploads) {
    assert_ok(opened->variant->restart(opened->state));
    for (int iteration = 0; iteration < 2; iteration++) {
        traffic seen = traffic_of_iteration(opened, iteration);
        assert_int_equal(seen.upload_count, uploads);
        assert_int_equal(seen.pass_count, chunks);
        for (int chunk = 0; chunk < chunks; chunk++) {
            assert_int_equal(seen.passes[chunk], 1);
            assert_in_range(seen.uploads[chunk], 0, 1);
        }
    }
}

static void only_chunks_beyond_the_pool_are_uploaded_and_each_is_timed_once(void **state) {
    (void)state;
    enum { CHUNKS = 10 };
    test_case *of = points(CHUNKS * CHUNK_POINTS, DENSE);
    open_variant opened;
    assert_ok(start_pool(&opened, of, CHUNKS * SLOT_BYTES, ""));
    expect_traffic(&opened, CHUNKS, 0);
    int64_t outside_pool =
        gb_device_totals_of(opened.device)->device_bytes - (int64_t)CHUNKS * SLOT_BYTES;
    assert_in_range(outside_pool, 1, SLOT_BYTES - 1);
    close_variant(&opened);
    for (int slots = RING_SLOTS; slots < CHUNKS; slots += 3) {
        int pool = (slots + 1) * SLOT_BYTES - 1;
        assert_ok(start_pool(&opened, of, pool, ""));
        assert_in_range(gb_device_totals_of(opened.device)->device_bytes - outside_pool, 1, pool);
        expect_traffic(&opened, CHUNKS, CHUNKS - (slots - RING_SLOTS));
        check_iterations(&opened);
        close_variant(&opened);
    }
    close_case(of);
}

static void streaming_loses_no_point_at_a_chunks_edge_in_any_layout(void **state) {
    (void)state;
    for (layout order = DENSE; order <= FEATURE_MAJOR; order++) {
        for (int n = 8 * CHUNK_POINTS - 1; n <= 8 * CHUNK_POINTS + 1; n++) {
            test_case *of = points(n, order);
            open_variant opened;
            assert_ok(start_pool(&opened, of, 4 * SLOT_BYTES, n % 2 ? "staging=ring" : ""));
            check_iterations(&opened);
            check_iterations(&opened);
            close_variant(&opened);
            close_case(of);
        }
    }
}

static void threads_share_the_copying_of_large_chunks(void **state) {
    (void)state;
    for (layout order = DENSE; order <= FEATURE_MAJOR; order++) {
        test_case *of = points(200003, order);
        open_variant opened;
        assert_ok(start_variant(&opened, of, &pocl, "buffered",
                                SHAPE " chunk=600000 device_memory=2MiB staging=ring"));
        check_iterations(&opened);
        close_variant(&opened);
        close_case(of);
    }
}

static void chunks_shrink_to_fit_the_pool_until_a_point_does_not(void **state) {
    (void)state;
    const int least = RING_SLOTS * (POINT_BYTES + LABEL_BYTES);
    test_case *of = points(10, DENSE);
    open_variant opened;
    assert_ok(start_pool(&opened, of, least, ""));
    expect_traffic(&opened, 10, 10);
    check_iterations(&opened);
    close_variant(&opened);
    assert_fails(start_pool(&opened, of, least - 1, ""), GB_UNSUPPORTED, "at least 51 B");
    close_variant(&opened);
    close_case(of);
}

static void it_runs_where_resident_points_do_not_fit(void **state) {
    (void)state;
    gb_device_info small = pocl;
    small.memory_bytes = 16 << 10;
    test_case *of = points(2048, DENSE);
    open_variant opened;
    assert_fails(start_variant(&opened, of, &small, "fused", SHAPE), GB_UNSUPPORTED, "needs 34.");
    close_variant(&opened);
    assert_ok(start_variant(&opened, of, &small, "buffered", SHAPE));
    check_iterations(&opened);
    close_variant(&opened);
    close_case(of);
}

static void the_cpu_device_copies_nothing(void **state) {
    (void)state;
    gb_device_info cpu;
    assert_true(find_cpu(GB_ISA_PLAIN, &cpu));
    test_case *of = points(1000, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, &cpu, "buffered", "chunk=1600 device_memory=6000"));
    expect_traffic(&opened, 10, 0);
    assert_in_range(gb_device_totals_of(opened.device)->device_bytes, 1, 2000 * LABEL_BYTES);
    close_variant(&opened);
    close_case(of);
}

int main(void) {
    if (!find_pocl(&pocl))
        return skip_all(NO_POCL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_chunks_beyond_the_pool_are_uploaded_and_each_is_timed_once),
        cmocka_unit_test(streaming_loses_no_point_at_a_chunks_edge_in_any_layout),
        cmocka_unit_test(threads_share_the_copying_of_large_chunks),
        cmocka_unit_test(chunks_shrink_to_fit_the_pool_until_a_point_does_not),
        cmocka_unit_test(it_runs_where_resident_points_do_not_fit),
        cmocka_unit_test(the_cpu_device_copies_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
