/* The scripts of `submit`, run by hand in place of Slurm. */
#include <stdlib.h>

#include "gate/support.h"

static void set_limits(const char *configuration) {
    scratch_text("scontrol", text_of("#!/bin/sh\nprintf '%s'\n", configuration));
    shell(0, "chmod +x scontrol");
}

static int start_with_scontrol(void **state) {
    int failed = start_afresh(state);
    set_limits("MaxArraySize            = 1001\\n");
    return failed || setenv("PATH", text_of("%s:%s", scratch_path("."), getenv("PATH")), 1);
}

static void tasks_beyond_the_size_of_an_array_go_into_further_ones(void **state) {
    (void)state;
    const char *submissions =
        "sed -n \"s|$PWD/results/jobs/||g; s/^#   sbatch --parsable //p\" job.sh | tr -d \"'\"";
    gpubench(0, "submit " COUNT "--set from=1,2,3 --shards 2500 --dry-run >job.sh");
    assert_contains(shell(0, "cat job.sh"), "#SBATCH --array=1-1000\n");
    assert_string_equal(shell(0, submissions),
                        "job.sh\n"
                        "--array=0-1000 --output=shard-1001+%a.log job.sh 1001\n"
                        "--array=0-498 --output=shard-2002+%a.log job.sh 2002\n");
    set_limits("MaxArraySize = 9\\nSchedulerParameters = bf_continue,max_array_tasks=2\\n");
    gpubench(0, "submit " COUNT "--set from=1,2,4 --shards 3 --only 3 --dry-run >job.sh");
    assert_contains(shell(0, "cat job.sh"), "#SBATCH --array=1\n");
    assert_string_equal(shell(0, submissions), "--output=shard-2+%a.log job.sh 2\n");
    shell(0, "SLURM_ARRAY_TASK_ID=1 sh job.sh 2");
    gpubench(3, "merge results/jobs/shard-3.db");
    assert_string_equal(query("SELECT case_name FROM results"), "countdown/from=4");
}

static void a_dry_run_prints_a_script_that_runs_its_shard(void **state) {
    (void)state;
    gpubench(0, "submit " COUNT "--set from=1,2,3 --shards 5 --only 1,2,3,5 --partition gpu --gpus "
                "h100:1 --out 'my 100% jobs' "
                "--label '$(touch ran)' --dry-run --sbatch '--comment=a b' -- --exclusive >job.sh");
    shell(1, "test -e 'my 100% jobs'");
    const char *directives = shell(0, "grep SBATCH job.sh | cut -c9- | tr '\\n' ' '");
    assert_contains(directives, "/my 100%% jobs/shard-%a.log\" --array=1-3,5 --partition=gpu "
                                "--gpus=h100:1 --comment=\"a b\" --exclusive");
    shell(0, "mkdir -p elsewhere && cd elsewhere && SLURM_CPUS_ON_NODE=1 SLURM_ARRAY_TASK_ID=2 sh "
             "../job.sh");
    gpubench(3, "merge my*jobs/shard-2.db");
    assert_string_equal(
        query("SELECT case_name, runs.label, threads FROM results JOIN runs ON id = run_id"),
        "countdown/from=2 $(touch ran) 1");
}

static void each_node_gets_a_task_of_its_own(void **state) {
    (void)state;
    gpubench(0, "submit " COUNT "--nodes a1,b2 --label night --dry-run >job.sh");
    assert_contains(shell(0, "cat job.sh"), "--array=2 --nodelist=b2 ");
    shell(0, "SLURMD_NODENAME=b2 SLURM_ARRAY_TASK_ID=2 sh job.sh");
    gpubench(0, "merge results/jobs/node-2.db");
    assert_string_equal(query("SELECT label, processes FROM results"), "night-b2 5");
}

static void mistakes_are_refused_before_the_queue(void **state) {
    (void)state;
    const char *const mistakes[][2] = {
        {"", "either --shards N or --nodes"},
        {"--shards 2 --only 3", "--only takes a whole number from 1 to 2"},
        {"--shards 2 --set form=1", "did you mean \"from\""},
        {"--nodes 'n[1-4]'", "scontrol show hostnames"},
        {"--shards 2 --device cpu,cdua", "did you mean \"cuda\""},
        {"--shards 2 --kernels absent", "--kernels absent"},
        {"--shards 2 -- -t 30", "\"30\" is no option"},
        {"--shards 2 --partition 'a\ntouch ran'", "a line break"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        gpubench(2, text_of("submit --dry-run " COUNT "%s", mistakes[i][0]));
        assert_contains(shell_errors(), mistakes[i][1]);
    }
    shell(3, "PATH=/absent \"$gpubench\" submit " COUNT "--shards 2");
    assert_contains(shell_errors(), "there is no sbatch here");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_dry_run_prints_a_script_that_runs_its_shard, start_with_scontrol),
        cmocka_unit_test_setup(tasks_beyond_the_size_of_an_array_go_into_further_ones,
                               start_with_scontrol),
        cmocka_unit_test_setup(each_node_gets_a_task_of_its_own, start_with_scontrol),
        cmocka_unit_test_setup(mistakes_are_refused_before_the_queue, start_with_scontrol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
