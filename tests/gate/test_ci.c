/* The workflows' own command lines, in a repository whose gpubench reads a fault from a file. */
#include "support.h"

#define GIT "git -c user.name=test -c user.email=test@example.invalid "

static int make_repository(void **state) {
    int failed = start_afresh(state);
    shell(0, "mkdir -p project/ci && cd project && cp '" PROJECT
             "/examples/ci/gate' ci && cp ../countdown.ini bench.ini && echo none >fault && "
             "git init -q && git add . && " GIT
             "commit -qm base && git update-ref refs/remotes/origin/main HEAD");
    return failed;
}

static const char *run_workflow(int exit_status, const char *name) {
    return shell(exit_status,
                 text_of("cd project && export GITHUB_BASE_REF=main "
                         "CI_MERGE_REQUEST_DIFF_BASE_SHA=origin/main GATE_BUILD='cp fault built' "
                         "GATE_COMMAND='COUNTDOWN_FAULT=$(cat built) \"$gpubench\"' && "
                         "eval \"$(grep -o 'ci/gate \".*' '" PROJECT
                         "/examples/ci/%s.yml')\" --plugin \"'" COUNTDOWN
                         "'\" --device cpu --repeat 1 "
                         "--no-flush --processes 2 --budget=0.001 --threshold 1000",
                         name));
}

static void both_workflows_pass_a_sound_change_and_fail_a_wrong_one(void **state) {
    (void)state;
    assert_contains(run_workflow(0, "github"), "countdown");
    shell(0, "cd project && echo hurries >fault && " GIT "commit -qm change fault");
    assert_contains(run_workflow(1, "github"), "failed: 1 wrong");
    assert_contains(run_workflow(1, "gitlab"), "failed: 1 wrong");
    assert_contains(shell(0, "cat project/gate-results/gate.md"), "failed: 1 wrong");
    shell(
        0,
        "xmllint --noout project/gate-results/gate.xml && ls project/gate-results/bugs/failure-1");
    assert_string_equal(shell(0, "git -C project worktree list | wc -l"), "1\n");
}

static void an_unknown_base_is_refused(void **state) {
    (void)state;
    shell(2, "cd project && ci/gate absent --suite bench.ini");
    assert_contains(shell_errors(), "no commit in common with absent");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_workflows_pass_a_sound_change_and_fail_a_wrong_one),
        cmocka_unit_test(an_unknown_base_is_refused),
    };
    return cmocka_run_group_tests(tests, make_repository, NULL);
}
