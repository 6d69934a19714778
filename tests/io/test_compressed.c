#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <archive.h>
#include <archive_entry.h>

#include "base/text.h"
#include "reading.h"

enum { ROWS = 12000, COLS = 3, CODECS = 4, CAPACITY = 1 << 20 };

static const struct {
    const char *extension, *name;
    int (*add_filter)(struct archive *);
} codecs[CODECS] = {
    {"gz", "gzip", archive_write_add_filter_gzip},
    {"bz2", "bzip2", archive_write_add_filter_bzip2},
    {"XZ", "xz", archive_write_add_filter_xz},
    {"zst", "zstd", archive_write_add_filter_zstd},
};

static double values[ROWS * COLS];
static char table[CAPACITY];
static unsigned char packed[CAPACITY];

static int make_table(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int i = 0, used = 0; i < ROWS * COLS; i++) {
        values[i] = next_random(&seed) % 4000 / 4.0;
        used += snprintf(table + used, 16, "%g%c", values[i], (i + 1) % COLS ? ',' : '\n');
    }
    return 0;
}

/* Compresses to packed + offset, and returns where that ends. */
static size_t pack(int codec, const void *bytes, size_t size, size_t offset) {
    size_t used = 0;
    struct archive *archive = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_filetype(entry, AE_IFREG);
    assert_int_equal(codecs[codec].add_filter(archive), ARCHIVE_OK);
    archive_write_set_format_raw(archive);
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open_memory(archive, packed + offset, sizeof packed - offset, &used);
    assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
    assert_int_equal(archive_write_data(archive, bytes, size), size);
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
    archive_entry_free(entry);
    return offset + used;
}

static gb_read_request save(const char *name, int codec, size_t size) {
    char *full_name = g_strdup_printf("%s.%s", name, codecs[codec].extension);
    const char *path = scratch_bytes(full_name, packed, size);
    free(full_name);
    return request_for(path, NULL);
}

static void a_table_is_read_from_one_stream_or_several(void **state) {
    (void)state;
    for (int codec = 0; codec < CODECS; codec++) {
        size_t size = pack(codec, table, strlen(table), 0);
        assert_contains(expect_values(save("t.csv", codec, size), ROWS, COLS, values),
                        codecs[codec].name);
        size = pack(codec, table + 1000, strlen(table) - 1000, pack(codec, table, 1000, 0));
        expect_values(save("t.csv", codec, size), ROWS, COLS, values);
    }
}

static void binary_files_are_read_and_held_to_their_header(void **state) {
    (void)state;
    static struct {
        int32_t length;
        float values[COLS];
    } fvecs[ROWS];
    static struct {
        uint64_t header[3];
        float values[COLS][ROWS], excess[2];
    } bin = {.header = {COLS, 0, ROWS}};
    for (int i = 0; i < ROWS * COLS; i++) {
        fvecs[i / COLS].length = COLS;
        fvecs[i / COLS].values[i % COLS] = bin.values[i % COLS][i / COLS] = (float)values[i];
    }
    size_t bin_size = sizeof bin - sizeof bin.excess;
    for (int codec = 0; codec < CODECS; codec++) {
        expect_values(save("t.fvecs", codec, pack(codec, fvecs, sizeof fvecs, 0)), ROWS, COLS,
                      values);
        expect_values(save("t.bin", codec, pack(codec, &bin, bin_size, 0)), ROWS, COLS, values);
    }
    expect_refusal(save("t.fvecs", 0, pack(0, fvecs, 18, 0)), "truncated");
    expect_refusal(save("t.bin", 0, pack(0, &bin, bin_size - 1, 0)), "truncated");
    expect_refusal(save("t.bin", 0, pack(0, &bin, sizeof bin, 0)), "longer than");
    bin.header[2] = UINT64_C(1) << 60;
    expect_refusal(save("t.bin", 0, pack(0, &bin, bin_size, 0)), "the limit");
}

static void raw_floats_are_read_to_their_end(void **state) {
    (void)state;
    enum { COUNT = 8192 + 3 }; /* more than the reader takes at once */
    static float singles[COUNT];
    static double expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = singles[i] = (float)(i % 7);
    for (int count = COUNT - 3; count <= COUNT; count += 3)
        expect_values(save("t.f32", 0, pack(0, singles, count * sizeof(float), 0)), count, 1,
                      expected);
    expect_refusal(save("t.f32", 0, pack(0, singles, sizeof singles - 1, 0)), "truncated");
}

static void a_truncated_file_is_refused(void **state) {
    (void)state;
    for (int codec = 0; codec < CODECS; codec++) {
        size_t size = pack(codec, table, strlen(table), 0);
        const size_t cuts[] = {20, size / 2, size - 9, size - 8, size - 4, size - 1};
        for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++)
            expect_refusal(save("t.csv", codec, cuts[i]), "truncated or damaged");
    }
}

/* zstd is left out: its checksum is optional, and libarchive writes none. */
static void a_flipped_bit_is_refused(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int codec = 0; codec < CODECS - 1; codec++) {
        size_t size = pack(codec, table, strlen(table), 0);
        for (int trial = 0; trial < 20; trial++) {
            size_t place = size / 4 + next_random(&seed) % (size / 2);
            unsigned bit = 1U << next_random(&seed) % 8;
            packed[place] ^= bit;
            expect_refusal(save("t.csv", codec, size), "truncated or damaged");
            packed[place] ^= bit;
        }
    }
}

static void damage_where_a_second_stream_starts_is_refused(void **state) {
    (void)state;
    static const char half[] = "1,2\n3,4\n";
    for (int codec = 0; codec < CODECS; codec++) {
        size_t first = pack(codec, half, strlen(half), 0);
        size_t size = pack(codec, half, strlen(half), first);
        for (size_t cut = first + 1; cut < size; cut++)
            expect_refusal(save("t.csv", codec, cut), "truncated or damaged");
        for (size_t place = first; place < first + 3; place++) {
            packed[place] ^= 1;
            expect_refusal(save("t.csv", codec, size), "truncated or damaged");
            packed[place] ^= 1;
        }
    }
}

static void a_damaged_start_does_not_pass_for_raw_floats(void **state) {
    (void)state;
    for (int codec = 0; codec < CODECS; codec++) {
        size_t size = pack(codec, (float[]){1, 2}, 2 * sizeof(float), 0);
        packed[0] ^= 1;
        expect_refusal(save("t.f32", codec, size / 4 * 4), "truncated or damaged");
    }
    expect_values(request_for(scratch_text("unpacked.csv.gz", "1,2\n"), NULL), 1, 2,
                  (double[]){1, 2});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_is_read_from_one_stream_or_several),
        cmocka_unit_test(binary_files_are_read_and_held_to_their_header),
        cmocka_unit_test(raw_floats_are_read_to_their_end),
        cmocka_unit_test(a_truncated_file_is_refused),
        cmocka_unit_test(a_flipped_bit_is_refused),
        cmocka_unit_test(damage_where_a_second_stream_starts_is_refused),
        cmocka_unit_test(a_damaged_start_does_not_pass_for_raw_floats),
    };
    return cmocka_run_group_tests(tests, make_table, NULL);
}
