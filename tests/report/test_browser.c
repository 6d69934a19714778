/* The report in headless Chromium, which also measures where the plots' texts really lie. */
#include <stdlib.h>

#include "report/sample_database.h"
#include "support/shell.h"
#include "support/test.h"

static void nothing_overlaps_or_is_cut_off(void **state) {
    (void)state;
    shell(0,
          "$gpubench report before rich --out runs.html --kind compare,time --case '*=4096/*' && "
          "$gpubench report rich --case '*=[14]0*' --x n --out rich.html && "
          "$gpubench report imported awkward latest --out awkward.html");
    int plots = (int)strtol(shell(0, "cat *.html | grep -c '<img'"), NULL, 10);
    assert_true(plots > 30);
    /* A copy whose labels all stand in one corner shows that the inspector can object. */
    shell(0, "sed -n 's/.*src=\"data:[^,]*,\\([^\"]*\\).*/\\1/p' runs.html | head -1 | base64 -d |"
             " sed 's/translate([^)]*)\" stroke=\"none\"/translate(-1,9)\" stroke=\"none\"/' |"
             " base64 -w0 | sed 's|.*|<img src=\"data:image/svg+xml;base64,&\">|' >spoilt.html");
    shell(0, "cp '" INSPECTOR "' . && HOME=$PWD chromium --headless --no-sandbox --disable-gpu"
             " --disable-background-networking --disable-component-update --no-first-run"
             " --allow-file-access-from-files --virtual-time-budget=60000 --dump-dom"
             " \"file://$PWD/inspector.html?runs.html,rich.html,awkward.html,spoilt.html\" |"
             " sed -n '/id=\"verdict\"/,/<.pre>/p' >verdict");
    const char *verdict = shell(0, "cat verdict");
    assert_contains(verdict, text_of(" faults in %d plots", 2 * (plots + 1)));
    assert_contains(verdict, "spoilt.html at 375: : overlap: ");
    assert_contains(verdict, "spoilt.html at 375: : cut off: ");
    assert_string_equal(shell(0, "sed '/spoilt.html/d; / faults in /d' verdict"), "");
}

int main(void) {
    if (system("command -v chromium >/dev/null") != 0)
        return skip_all("Chromium is not installed");
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_overlaps_or_is_cut_off)};
    return cmocka_run_group_tests(tests, make_rich_database, NULL);
}
