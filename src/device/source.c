/* Kernel text as a compiler gets it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "device/backend.h"

enum { DEEPEST_INCLUDE = 16, LARGEST_FILE = 16 << 20 };

/* The path is the one that compiler messages should show. The caller frees both. */
static gb_status load(const char *name, const char *own, const char *folder, GPtrArray *used,
                      char **path, char **text) {
    if (folder) {
        *path = g_strdup_printf("%s/%s", folder, name);
        size_t size = 0;
        if (access(*path, F_OK) == 0) {
            gb_add_distinct_text(used, name);
            return gb_read_file(*path, LARGEST_FILE, text, &size);
        }
        free(*path);
    }
    *path = g_strdup(name);
    *text = g_strdup(own ? own : gb_embedded_text(gb_embedded_kernels, name));
    return *text ? GB_OK : gb_fail(GB_BUILD_FAILED, "there is no kernel file %s", name);
}

static void mark_line(FILE *out, int line, const char *path) {
    fprintf(out, "#line %d \"", line);
    for (; *path; path++)
        fputc(strchr("\"\\\n", *path) ? '_' : *path, out);
    fputs("\"\n", out);
}

static gb_status expand(const char *name, const char *own, const char *folder, GPtrArray *used,
                        int depth, FILE *out) {
    if (depth > DEEPEST_INCLUDE)
        return gb_fail(GB_BUILD_FAILED, "%s includes itself", name);
    g_autofree char *path = NULL, *text = NULL;
    gb_status status = load(name, own, folder, used, &path, &text);
    mark_line(out, 1, path);
    /* A compiler takes a byte-order mark only at the very start. */
    char *rest = text && g_str_has_prefix(text, "\ufeff") ? text + 3 : text;
    for (int number = 1; !status && rest; number++) {
        const char *line = strsep(&rest, "\n");
        char included[256];
        if (sscanf(line, " # include \"%255[^\"]\"", included) == 1) {
            status = expand(included, NULL, folder, used, depth + 1, out);
            mark_line(out, number + 1, path);
            continue;
        }
        fprintf(out, "%s\n", line);
        /* The compiler skips the marks in a branch that it leaves out. */
        if (strncmp(line, "#e", 2) == 0 && strncmp(line, "#error", 6) != 0)
            mark_line(out, number + 1, path);
    }
    return status;
}

gb_status gb_source_text(const gb_source *source, const char *folder, GPtrArray *used,
                         char **text) {
    size_t size = 0;
    FILE *out = open_memstream(text, &size);
    for (const gb_define *define = source->defines; define && define->name; define++)
        fprintf(out, "#define %s (%" PRId64 ")\n", define->name, define->value);
    gb_status status = GB_OK;
    if (source->is_verbatim && source->text) {
        mark_line(out, 1, source->file);
        fputs(source->text, out);
    } else {
        status = expand(source->file, source->text, folder, used, 0, out);
    }
    fclose(out);
    if (status)
        g_clear_pointer(text, free);
    return status;
}
