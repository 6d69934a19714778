/* The workflows' own command lines, in a repository whose gpubench reads a fault from a file. */
#include <string.h>

#include "device/nvrtc.h"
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

/* This gpubench keeps the work small, and takes the time that the tree's file gives. */
static const char documented_program[] =
    "#!/bin/sh\n"
    "plugins=\"--plugin=" COUNTDOWN " --plugin=" SAXPY
    "\" brief='--device cpu --repeat 1 --no-flush'\n"
    "case $* in\n"
    "history*) exec \"$gpubench\" \"$@\" ;;\n"
    "*--compile-only*) exec \"$gpubench\" \"$@\" $plugins ;;\n"
    "calibrate*) exec \"$gpubench\" \"$@\" $plugins $brief --processes 2 --budget 0.001 ;;\n"
    "*--side=*) exec sh \"${0%/*}/../timed\" - \"$(cat built)\" \"$@\" ;;\n"
    "esac\n"
    "exec \"$gpubench\" \"$@\" $plugins $brief\n";

/* Of six commits after v1.0, the third does not build and the fifth is 30% slower. */
static void the_manual_s_commands_run_and_bisect_finds_a_slowdown(void **state) {
    (void)state;
    shell(0, "mkdir -p bin manual/ci");
    scratch_text("bin/gpubench", documented_program);
    scratch_text("manual/bench.ini", "[countdown]\n[saxpy]\nn = 256\n");
    shell(0, "chmod +x bin/gpubench && cd manual && cp '" PROJECT "/examples/ci/gate' ci && "
             "git init -q && n=0 && for time in 1000 1000 1001 broken 1002 1300 1301; do "
             "echo $time >time && git add . && " GIT
             "commit -q --allow-empty -m \"commit $n\" && n=$((n + 1)); done && "
             "git tag v1.0 HEAD~6 && git update-ref refs/remotes/origin/main HEAD~");
    const char *fifth = text_of("%.40s", shell(0, "git -C manual rev-parse HEAD~"));
    bool can_compile = !gb_nvrtc_load(GB_NEWEST_CUDA);
    if (!can_compile)
        print_message("--compile-only is left out: %s\n", gb_error_message());
    const char *output = shell(0, text_of("PATH=$PWD/bin:$PATH && cd manual && "
                                          "export GATE_BUILD='grep -v broken time >built' && "
                                          "sed -n '/^```sh$/,/^```$/{/^```/!p}' '" PROJECT
                                          "/docs/ci.md' | %s | sh -ex",
                                          can_compile ? "cat" : "grep -v compile-only"));
    assert_contains(output, text_of("%s is the first bad commit", fifth));
    assert_true(!can_compile || strstr(output, "saxpy: the same machine code"));
    shell(125, "cd manual && GATE_BUILD=false ci/gate v1.0 --bisect --suite bench.ini");
    shell(128, "cd manual && ci/gate v9 --bisect --suite bench.ini");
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
        cmocka_unit_test(the_manual_s_commands_run_and_bisect_finds_a_slowdown),
        cmocka_unit_test(an_unknown_base_is_refused),
    };
    return cmocka_run_group_tests(tests, make_repository, NULL);
}
