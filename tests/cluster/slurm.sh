#!/usr/bin/env bash
# A real Slurm on a network of its own: more tasks than fit an array, a cancelled task, and that
# task again.
#
#   slurm.sh GPUBENCH COUNTDOWN_PLUGIN
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

skip() {
    echo "Skipped: $1"
    exit 77
}

fail() {
    echo "Failed: $1" >&2
    tail -n 20 ./*.log jobs/*.log >&2 || true
    exit 1
}

# The daemons end with the namespace, however this script does.
isolate=(unshare --net --pid --fork --mount-proc --kill-child)
if [ $$ -ne 1 ]; then
    for program in munged slurmctld slurmd sbatch ip; do
        command -v $program >/dev/null || skip "$program is not installed"
    done
    "${isolate[@]}" true || skip "Slurm needs root, and namespaces to run in"
    exec "${isolate[@]}" "$0" "$@"
fi
gpubench=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
chmod 755 .

within_a_minute() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    return 1
}

is_idle() {
    [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]
}

has_tasks() {
    [ "$(squeue --noheader --array --format=%K)" = "$1" ]
}

start_slurm() {
    ip link set lo up
    # Without an address other than 127.0.0.1, the resolver finds no IPv4 host at all.
    ip address add 127.0.0.2/8 dev lo
    export SLURM_CONF=$folder/slurm.conf
    cat >slurm.conf <<CONFIGURATION
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MaxArraySize=3
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=small Nodes=node1 Default=YES
CONFIGURATION
    mkdir state spool
    (umask 077 && head -c 128 /dev/urandom >munge.key)
    munged --force --key-file=munge.key --socket="$folder/munge.socket" \
        --pid-file="$folder/munge.pid" --log-file="$folder/munge.log" --seed-file="$folder/munge.seed" ||
        return
    slurmctld -D >slurmctld.log 2>&1 &
    slurmd -D -N node1 >slurmd.log 2>&1 &
    within_a_minute is_idle
}

start_slurm || {
    tail ./*.log
    skip "Slurm does not start here"
}

answers() {
    "$gpubench" replay "$1" --plugin "$2" --check-only --db replays.db --format csv 2>/dev/null |
        tail -n +2 | awk -F, '{ print $1, $(NF - 4), $NF }' | sort
}

export GPUBENCH_DB=merged.db GPUBENCH_CACHE=$folder/cache
printf '[countdown]\nfrom = 3, 4, 5\n[kmeans]\nn = 100, 200\nvariant = fused, buffered\n' >'my suite.ini'
selection=(--suite 'my suite.ini' --plugin "$2" --device cpu --repeat 1 --no-flush)
array=(submit "${selection[@]}" --shards 3 --out jobs --partition small --label "it's sharded")

COUNTDOWN_FAULT=hangs_from_4 "$gpubench" "${array[@]}" -- --time=5
within_a_minute has_tasks 2 || fail "tasks 1 and 3 did not end"
within_a_minute test -s jobs/shard-2.db || fail "task 2 did not start"
scancel --name=gpubench
within_a_minute has_tasks '' || fail "task 2 was not cancelled"

status=0
"$gpubench" merge jobs/*.db 2>merge.log || status=$?
[ $status = 3 ] || fail "merge exited with $status, although a shard is missing"
grep -q -- 'again with --only 2$' merge.log || fail "merge did not name the missing shard"

"$gpubench" "${array[@]}" --only 2 --wait || fail "the second attempt failed"
"$gpubench" run "${selection[@]}" --db whole.db >/dev/null
answers merged.db:1 "$2" >merged.log
answers whole.db:1 "$2" >whole.log
[ "$(wc -l <whole.log)" = 7 ] || fail "the unsharded run lacks results"
cmp merged.log whole.log || fail "the merged run differs from an unsharded one"
"$gpubench" show 1 --format json | grep -e '"threads": 1,' >/dev/null || fail "a task used more than its core"

"$gpubench" submit "${selection[@]}" --nodes node1 --processes 1 --out jobs --wait
"$gpubench" compare whole.db:1 node1 --threshold 1000 --format csv >nodes.log || true
[ "$(grep -c '"ok","ok"' nodes.log)" = 7 ] || fail "the node's own run is incomplete"

# The folder still holds the runs above, which must not pass for this job's.
status=0
"$gpubench" submit "${selection[@]}" --device cpu,cpu:absent --nodes node1 --out jobs --wait || status=$?
[ $status = 3 ] || fail "a task that stored nothing gave the exit status $status"
