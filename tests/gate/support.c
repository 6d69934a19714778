#include "support.h"

#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/text.h"

static const char timed[] = "name=$1 time=$2 process=0\n"
                            "shift 2\n"
                            "{ \"$gpubench\" \"$@\"; echo \"exit $?\"; } | while read -r line; do\n"
                            "    case $line in\n"
                            "    exit*) $line ;;\n"
                            "    *': closed'*) process=$((process + 1)) ;;\n"
                            "    *': time'*)\n"
                            "        turn=$(cat turns 2>/dev/null | wc -l)\n"
                            "        echo $name >>turns\n"
                            "        span=$(($time))\n"
                            "        line=\"${line%time*}time $span $span ${cpu:-0} 0\" ;;\n"
                            "    esac\n"
                            "    printf '%s\\n' \"$line\"\n"
                            "done\n";

int start_afresh(void **state) {
    int failed = enter_scratch_folder(state);
    shell(0, "rm -rf results turns");
    scratch_text("timed", timed);
    scratch_text("countdown.ini", "[countdown]\n");
    scratch_text("any-speed", "slower: *\n");
    return failed;
}

const char *gpubench(int exit_status, const char *arguments) {
    return shell(exit_status, text_of("\"$gpubench\" %s", arguments));
}

static void append_value(char *text, size_t size, const char *gap, const json_t *value) {
    char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(3));
    assert_non_null(dumped);
    gb_append_text(text, size, "%s%s", gap,
                   json_is_string(value) ? json_string_value(value)
                   : json_is_null(value) ? "-"
                                         : dumped);
    free(dumped);
}

const char *results(int exit_status, const char *arguments, const char *keys) {
    json_t *document =
        json_loads(gpubench(exit_status, text_of("%s --format json", arguments)), 0, NULL);
    const json_t *rows = json_object_get(document, "results");
    assert_true(json_is_array(rows));
    g_auto(GStrv) names = gb_split_commas(keys);
    char text[16384] = "";
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (size_t k = 0; names[k]; k++)
            append_value(text, sizeof text,
                         k   ? " "
                         : i ? "; "
                             : "",
                         json_object_get(json_array_get(rows, i), names[k]));
    json_decref(document);
    return text_of("%s", text);
}

const char *benchmark_json(const char *times, double factor, const char *unit) {
    static int serial;
    char rows[4096] = "";
    for (char *end = NULL; *times; times = end + strspn(end, " ")) {
        int length = (int)strcspn(times, "=");
        double time = strtod(times + length + 1, &end) * factor;
        gb_append_text(rows, sizeof rows,
                       "%s{\"name\": \"%.*s\", \"real_time\": %.9g, \"cpu_time\": %.9g, "
                       "\"time_unit\": \"%s\"}",
                       *rows ? ",\n" : "", length, times, time, time, unit);
    }
    return text_of("{\"context\": {\"date\": \"%d\", \"executable\": \"./bench\", \"num_cpus\": "
                   "2},\n\"benchmarks\": [%s]}\n",
                   serial++, rows);
}

void import_times(const char *times, int processes, double spread) {
    shell(0, "rm -f process-*.json");
    for (int i = 0; i < processes; i++)
        scratch_text(text_of("process-%d.json", i),
                     benchmark_json(times, i % 2 ? 1 + spread : 1 / (1 + spread), "us"));
    gpubench(0, "import process-*.json");
}

void set_times(double nanoseconds) {
    query(text_of("UPDATE processes SET median_ns = round(%f * (1 + process %% 2 / 1000.0)) WHERE "
                  "median_ns NOT NULL AND "
                  "measurement_id IN (SELECT measurement_id FROM latest);"
                  "UPDATE measurements SET median_ns = round(%f) WHERE status = 'ok' AND id IN "
                  "(SELECT measurement_id FROM latest)",
                  nanoseconds, nanoseconds));
}
