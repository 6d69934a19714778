/* What a job may leave in the worker's process. */
#include "measure/worker.h"

#include <fenv.h>
#include <locale.h>
#include <malloc.h>
#include <omp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/files.h"
#include "base/host.h"
#include "base/params.h"
#include "base/text.h"
#include "measure/checks.h"
#include "plan/plan.h"

/* Of the host's memory, that an idle worker may hold. */
enum { IDLE_SHARE = 24 };

static gb_digest digest_settings(void) {
    char cores[512], blocked[32] = "";
    gb_host_affinity(cores, sizeof cores);
    gb_read_field("/proc/self/status", "SigBlk", blocked, sizeof blocked);
    g_autofree char *directory = g_get_current_dir(), *variables = g_strjoinv("\n", environ);
    g_autofree char *all =
        g_strdup_printf("%s %s %d %d %d %d %s %s %s", cores, blocked, getpriority(PRIO_PROCESS, 0),
                        omp_get_max_threads(), omp_get_dynamic(), omp_get_max_active_levels(),
                        setlocale(LC_ALL, NULL), directory, variables);
    return gb_digest_extend((gb_digest){""}, all);
}

/* Left to itself, malloc raises its thresholds up to these with the blocks that it has seen. */
static void reset_heap(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_MAX, 1 << 16);
    malloc_trim(0);
}

void gb_reuse_large_blocks(size_t case_bytes) {
    if (case_bytes > gb_host_memory() / IDLE_SHARE)
        return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
}

gb_process_state gb_clean_process(void) {
    fesetenv(FE_DFL_ENV);
    reset_heap();
    gb_forget_settings_used();
    gb_forget_peak_resident();
    return (gb_process_state){gb_count_threads(), digest_settings()};
}

/* A thread that has been joined is listed for a moment longer. */
static bool have_threads_ended(int before) {
    enum { MOST_MILLISECONDS = 20 };
    for (int waited = 0; gb_count_threads() > before && waited < MOST_MILLISECONDS; waited++)
        poll(NULL, 0, 1);
    return gb_count_threads() <= before;
}

static bool holds_little(void) {
    char kibibytes[32] = "0";
    gb_read_field("/proc/self/status", "RssAnon", kibibytes, sizeof kibibytes);
    return 1024 * strtoull(kibibytes, NULL, 10) <= gb_host_memory() / IDLE_SHARE;
}

/* OpenMP's threads have a floating-point environment and variables of their own, so they end. Any
 * other may be in a plug-in's code, which then has to stay. */
bool gb_remove_leftovers(gb_process_state before, bool may_have_changed) {
    omp_pause_resource_all(omp_pause_soft);
    if (may_have_changed)
        gb_unload_plugins();
    if (gb_has_plugins() && !(have_threads_ended(before.threads) && gb_unload_plugins() &&
                              gb_digest_equal(before.settings, digest_settings())))
        return false;
    reset_heap();
    return holds_little();
}
