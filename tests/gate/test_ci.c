/* The workflows' own command lines, in a repository whose gpubench reads a fault from a file. */
#include "support.h"

#define GIT "git -c user.name=test -c user.email=test@example.invalid "

static int make_repository(void **state) {
    int failed = start_afresh(state);
    shell(0, "mkdir -p project/ci && cd project && cp '" PROJECT
             "/examples/ci/gate' ci && cp ../countdown.ini bench.ini && cp ../any-speed . && echo "
             "none >fault && "
             "git init -q && git add . && " GIT
             "commit -qm base && git update-ref refs/remotes/origin/main HEAD");
    return failed;
}

static const char *run_workflow(int exit_status, const char *name, const char *options) {
    return shell(exit_status,
                 text_of("cd project && export GITHUB_BASE_REF=main "
                         "CI_MERGE_REQUEST_DIFF_BASE_SHA=origin/main GATE_BUILD='cp fault built' "
                         "GATE_COMMAND='COUNTDOWN_FAULT=$(cat built) \"$gpubench\"' && "
                         "eval \"$(grep -o 'ci/gate \".*' '" PROJECT
                         "/examples/ci/%s.yml')\" --plugin \"'" COUNTDOWN
                         "'\" --device cpu --repeat 1 "
                         "--no-flush --max-processes 2 %s",
                         name, options));
}

static void both_workflows_pass_a_sound_change_and_fail_a_wrong_one(void **state) {
    (void)state;
    assert_contains(run_workflow(0, "github", AT_ANY_SPEED), "countdown");
    shell(0, "cd project && echo hurries >fault && " GIT "commit -qm change fault");
    assert_contains(run_workflow(1, "github", AT_ANY_SPEED), "failed: 1 wrong");
    assert_contains(run_workflow(1, "gitlab", AT_ANY_SPEED), "failed: 1 wrong");
    assert_contains(shell(0, "cat project/gate-results/gate.md"), "failed: 1 wrong");
    shell(
        0,
        "xmllint --noout project/gate-results/gate.xml && ls project/gate-results/bugs/failure-1");
    assert_string_equal(shell(0, "git -C project worktree list | wc -l"), "1\n");
    shell(2, "cd project && touch gate-results/bugs/failure-1.txt && ci/gate no-base --strict");
    assert_string_equal(shell(0, "ls project/gate-results/bugs"), "failure-1.txt\n");
}

/* The sides take 1000 and 1050 ns by turns, out of step, which two processes cannot tell apart. */
static void an_undecided_gate_names_the_script_since_the_base_s_tree_is_gone(void **state) {
    (void)state;
    scratch_text("unsteady",
                 "[ $1 = gate ] && exec \"$gpubench\" \"$@\"\n"
                 "[ -d .git ] && odd=1\n"
                 "exec sh \"${0%/*}/timed\" - \"1000 + (process + ${odd:-0}) % 2 * 50\" \"$@\"\n");
    shell(3, "GATE_COMMAND=\"sh '$PWD/unsteady'\" && cd project && export GATE_COMMAND && "
             "ci/gate origin/main --suite bench.ini --plugin '" COUNTDOWN
             "' --device cpu --repeat 1 --no-flush --processes 2 --budget 0.001");
    assert_contains(shell(0, "cd project && eval \"$(grep '^    ' gate-results/gate.md)\""),
                    "passed: 1 ");
}

static void the_command_may_name_a_plugin_in_each_tree(void **state) {
    (void)state;
    assert_contains(shell(0,
                          "cd project && GATE_BUILD=\"mkdir -p build && cp '" COUNTDOWN
                          "' build/mine.so\" GATE_COMMAND='\"$gpubench\" --plugin build/mine.so' "
                          "ci/gate origin/main --suite bench.ini --device cpu --repeat 1 "
                          "--no-flush --max-processes 2 " AT_ANY_SPEED),
                    "passed: 1 ");
}

static void a_failed_build_leaves_no_earlier_verdict(void **state) {
    (void)state;
    shell(3, "cd project && mkdir -p gate-results && touch gate-results/gate.md "
             "gate-results/gate.xml && "
             "GATE_BUILD=false ci/gate origin/main --suite bench.ini");
    shell(0, "test ! -e project/gate-results/gate.md -a ! -e project/gate-results/gate.xml");
}

static void bisect_skips_a_failed_build_and_stops_on_an_unknown_base(void **state) {
    (void)state;
    shell(125, "cd project && GATE_BUILD=false ci/gate origin/main --bisect --suite bench.ini");
    shell(128, "cd project && ci/gate absent --bisect --suite bench.ini");
}

static void an_unknown_base_is_refused(void **state) {
    (void)state;
    shell(2, "cd project && ci/gate absent --suite bench.ini");
    assert_contains(shell_errors(), "no commit in common with absent");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_workflows_pass_a_sound_change_and_fail_a_wrong_one),
        cmocka_unit_test(an_undecided_gate_names_the_script_since_the_base_s_tree_is_gone),
        cmocka_unit_test(the_command_may_name_a_plugin_in_each_tree),
        cmocka_unit_test(a_failed_build_leaves_no_earlier_verdict),
        cmocka_unit_test(bisect_skips_a_failed_build_and_stops_on_an_unknown_base),
        cmocka_unit_test(an_unknown_base_is_refused),
    };
    return cmocka_run_group_tests(tests, make_repository, NULL);
}
