/* Made-up /proc and /sys of other machines. */
#include <string.h>

#include "base/files.h"
#include "base/host.h"
#include "support/test.h"

static void put(const char *machine, const char *name, const char *text) {
    assert_ok(gb_write_file(scratch_path(text_of("%s/%s", machine, name)), text, strlen(text)));
}

static void put_cache(const char *machine, int core, int level, const char *size,
                      const char *sharers) {
    const char *folder =
        text_of("%s/sys/devices/system/cpu/cpu%d/cache/index%d", machine, core, level);
    put(folder, "level", text_of("%d\n", level));
    put(folder, "size", size);
    put(folder, "shared_cpu_list", sharers);
}

static const char *arm_core(const char *part) {
    return text_of("processor\t: 0\nmodel name\t: ARMv8 Processor rev 1 (v8l)\nCPU implementer\t: "
                   "0x41\nCPU part\t: %s\n\n",
                   part);
}

static void arm_processors_are_told_apart_by_their_cores(void **state) {
    (void)state;
    put("server", "proc/cpuinfo", text_of("%s%s", arm_core("0xd4f"), arm_core("0xd4f")));
    assert_string_equal(gb_read_processor(scratch_path("server")).name, "Arm 0x41/0xd4f");
    put("mixed", "proc/cpuinfo", text_of("%s%s", arm_core("0xd05"), arm_core("0xd0b")));
    assert_string_equal(gb_read_processor(scratch_path("mixed")).name,
                        "Arm 0x41/0xd05 + 0x41/0xd0b");
}

static void others_have_a_name(void **state) {
    (void)state;
    put("x86", "proc/cpuinfo", "vendor_id\t: Maker\ncpu family\t: 6\nmodel name\t: Chip 9\n");
    assert_string_equal(gb_read_processor(scratch_path("x86")).name, "Chip 9");
    put("power", "proc/cpuinfo", "processor\t: 0\ncpu\t\t: POWER9\n");
    assert_string_equal(gb_read_processor(scratch_path("power")).name, "POWER9");
}

static void each_cache_of_the_last_level_counts_once(void **state) {
    (void)state;
    for (int core = 0; core < 12; core++) {
        put_cache("sockets", core, 2, "1024K\n", text_of("%d\n", core));
        put_cache("sockets", core, 3, "116736K\n", core < 10 ? "0-9\n" : "10-11\n");
    }
    gb_processor found = gb_read_processor(scratch_path("sockets"));
    assert_int_equal(found.cache_level, 3);
    assert_int_equal(found.caches, 2);
    assert_int_equal(found.cache_bytes, 114 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm_processors_are_told_apart_by_their_cores),
        cmocka_unit_test(others_have_a_name),
        cmocka_unit_test(each_cache_of_the_last_level_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
