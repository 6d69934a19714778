#include "run/kernel_files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "kernel/description.h"

enum { MOST_BYTES = 16 << 20 };

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void clear_file(void *file) {
    free(((gb_kernel_file *)file)->name);
    free(((gb_kernel_file *)file)->source);
}

gb_status gb_read_kernel_files(const char *folder, GArray **files) {
    *files = GB_OWNING_ARRAY_OF(gb_kernel_file, clear_file);
    if (!folder)
        return GB_OK;
    g_autofree char *root = g_strdup_printf("%s/.", folder);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL, by_name);
    gb_status status = GB_OK;
    size_t total = 0;
    for (FTSENT *entry; walk && !status && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_F ||
            fnmatch("*.@(cl|cu|cuh|h|inc)", entry->fts_name, FNM_EXTMATCH))
            continue;
        gb_kernel_file *file = gb_append(*files, NULL);
        file->name = g_strdup(entry->fts_path + strlen(root) + 1);
        size_t size = 0;
        status = gb_read_file(entry->fts_path, MOST_BYTES, &file->source, &size);
        total += size;
        if (!status && total > MOST_BYTES)
            status = gb_fail(GB_BAD_INPUT, "--kernels %s: its sources pass the limit of %s", folder,
                             gb_bytes_text(MOST_BYTES).text);
    }
    if (walk)
        fts_close(walk);
    return status;
}

void gb_add_suite_files(GArray *files) {
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    for (const GList *each = gb_known_descriptions(); each; each = each->next) {
        GHashTable *texts = ((const gb_description *)each->data)->files;
        g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(texts), (GCompareFunc)strcmp);
        for (const GList *path = paths; path; path = path->next)
            if (g_hash_table_add(added, path->data))
                gb_append(files,
                          &(gb_kernel_file){g_strdup(path->data),
                                            g_strdup(g_hash_table_lookup(texts, path->data))});
    }
}

static bool is_used(const gb_kernel_file *file, const GPtrArray *names) {
    const char *embedded = gb_embedded_text(gb_embedded_kernels, file->name);
    for (size_t i = 0; i < names->len; i++)
        if (strcmp(names->pdata[i], file->name) == 0)
            return true;
    return names->len && embedded && strcmp(embedded, file->source) == 0;
}

gb_status gb_check_kernels_used(const char *folder, const GPtrArray *names) {
    g_autoptr(GArray) list = NULL;
    if (gb_read_kernel_files(folder, &list))
        return gb_failure();
    GB_EACH_IN (const gb_kernel_file, file, list)
        if (!is_used(file, names))
            return gb_fail(GB_BAD_INPUT,
                           "--kernels %s: nothing in this run uses %s; only CUDA and OpenCL "
                           "compile kernels, and only those of the selected cases and variants",
                           folder, file->name);
    return GB_OK;
}

gb_status gb_check_kernel_folder(const char *folder, bool has_plugins) {
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return folder ? gb_fail(GB_BAD_INPUT, "--kernels %s: %s", folder, strerror(errno)) : GB_OK;
    closedir(listing);
    g_autoptr(GArray) list = NULL;
    gb_status status = gb_read_kernel_files(folder, &list);
    const gb_kernel_file *files = (const gb_kernel_file *)list->data;
    bool replaces_any = has_plugins || list->len == 0;
    for (size_t i = 0; i < list->len; i++)
        replaces_any |= gb_embedded_text(gb_embedded_kernels, files[i].name) != NULL;
    if (!status && !replaces_any)
        status = gb_fail(GB_BAD_INPUT,
                         "--kernels %s: %s replaces no kernel, and nor does any other file; "
                         "\"gpubench kernels\" lists their names",
                         folder, files->name);
    return status;
}

static bool is_named_by(const char *name, const char *wanted) {
    size_t length = strlen(wanted) - g_str_has_suffix(wanted, "/");
    return strncmp(name, wanted, length) == 0 && (name[length] == '/' || name[length] == '\0');
}

static gb_status check_name(const char *wanted) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++) {
        if (is_named_by(file->name, wanted))
            return GB_OK;
        g_ptr_array_add(names, (char *)file->name);
    }
    return gb_fail_unknown("kernel file or folder", wanted, (const char *const *)names->pdata,
                           names->len);
}

/* A file that is there may hold the user's work. */
static gb_status write_out(const gb_embedded_file *file, const char *folder, FILE *out) {
    g_autofree char *path = g_strdup_printf("%s/%s", folder, file->name);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        fprintf(stderr, "gpubench: %s is there already, and is kept\n", path);
    else if (gb_write_file(path, file->text, strlen(file->text)))
        return gb_failure();
    else
        fprintf(out, "%s\n", path);
    return GB_OK;
}

gb_status gb_write_embedded_kernels(const char *const *names, const char *folder, FILE *out) {
    for (const char *const *name = names; *name; name++)
        if (check_name(*name))
            return gb_failure();
    for (const gb_embedded_file *file = gb_embedded_kernels; file->name; file++) {
        bool is_wanted = !*names;
        for (const char *const *name = names; *name; name++)
            is_wanted |= is_named_by(file->name, *name);
        if (is_wanted && !folder)
            fprintf(out, "%s\n", file->name);
        else if (is_wanted && write_out(file, folder, out))
            return gb_failure();
    }
    return GB_OK;
}
