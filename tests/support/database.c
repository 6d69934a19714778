#include "support/database.h"

#include <sqlite3.h>

#include "base/text.h"
#include "support/test.h"

enum { ANSWER_SIZE = 16384 };

static int add_row(void *answer, int count, char **values, char **names) {
    (void)names;
    for (int i = 0; i < count; i++) {
        const char *gap = i ? " " : *(char *)answer ? "; " : "";
        gb_append_text(answer, ANSWER_SIZE, "%s%s", gap, values[i] ? values[i] : "-");
    }
    return 0;
}

const char *query(const char *sql) {
    const char *script = text_of("CREATE TEMP VIEW latest AS SELECT * FROM results WHERE run_id = "
                                 "(SELECT max(id) FROM runs) ORDER BY measurement_id; %s",
                                 sql);
    char answer[ANSWER_SIZE] = "";
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(TEST_DATABASE, &database, SQLITE_OPEN_READWRITE, NULL) ||
        sqlite3_exec(database, script, add_row, answer, NULL))
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return text_of("%s", answer);
}

void expect_no_times_for_failures(void) {
    static const char *const timed[] = {
        "results WHERE coalesce(median_ns, median_low_ns, median_high_ns, iteration_ns) NOT NULL",
        "processes WHERE median_ns NOT NULL", "repetitions", "datapoints", "metrics"};
    for (size_t i = 0; i < LENGTH(timed); i++)
        assert_string_equal(query(text_of("SELECT count(*) FROM measurements WHERE status != 'ok' "
                                          "AND id IN (SELECT measurement_id FROM %s)",
                                          timed[i])),
                            "0");
}
