/* Problems in KernelBench's form, which need no suite of the user's. */
#include <errno.h>
#include <unistd.h>

#include "base/files.h"
#include "kernel/algorithm.h"
#include "kernel/python.h"

static gb_status make_absolute(char **file) {
    char *path = realpath(*file, NULL);
    if (!path)
        return gb_fail(GB_BAD_INPUT, "cannot read %s: %s", *file, strerror(errno));
    free(*file);
    *file = path;
    if (!g_str_has_suffix(path, ".py"))
        return gb_refuse(path, "expected PROBLEM.py:CANDIDATE.py");
    return g_regex_match_simple("[\\n\\r:]|\\s[#;]", path, G_REGEX_RAW, 0)
               ? gb_refuse(path,
                           "a suite cannot name a path with a colon, a line end, \" #\" or \" ;\"")
               : GB_OK;
}

static gb_status append_arguments(GString *text, const char *problem) {
    g_auto(GStrv) words = gb_python_command("gb_models.py", problem, NULL);
    gb_child child;
    if (gb_spawn(*words, (const char *const *)words, environ, GB_ON_STDIN, &child))
        return gb_fail(GB_BAD_INPUT, "%s needs Python with PyTorch (set GPUBENCH_PYTHON): %s",
                       problem, gb_error_message());
    if (gb_child_await(&child, problem))
        return gb_failure();
    for (char letter = 0; !gb_child_receive(&child, problem, &letter, 1);) {
        if (!letter) {
            gb_child_kill(&child);
            return GB_OK;
        }
        g_string_append_c(text, letter);
    }
    return gb_failure();
}

gb_status gb_write_model_suite(const char *files, char **suite) {
    g_auto(GStrv) paths = g_strsplit(files, ":", -1);
    gb_digest key = {""};
    for (char **path = paths; *path; path++) {
        if (make_absolute(path))
            return gb_failure();
        key = gb_digest_extend(key, *path);
    }
    g_autofree char *name = gb_name_after_file(*paths);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "[kernel %s]\nform = kernelbench\n", name);
    if (append_arguments(text, *paths))
        return gb_failure();
    g_string_append_printf(text,
                           "reference = %s:Model\nreference.arrays = torch\narrays = torch\n\n"
                           "[variant torch]\npython = %s:Model\n",
                           *paths, *paths);
    for (char **path = paths + 1; *path; path++) {
        g_autofree char *variant = gb_name_after_file(*path);
        g_string_append_printf(text, "\n[variant %s]\npython = %s:ModelNew\n", variant, *path);
    }
    *suite = gb_cache_path("kernelbench", gb_intern("%s-%.8s.ini", name, key.hex));
    return gb_write_file(*suite, text->str, text->len);
}
