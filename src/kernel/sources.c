/* The user's files, with all that they include or import. A run keeps them, and the cache's key
 * covers them. */
#include <sys/stat.h>

#include "base/files.h"
#include "base/host.h"
#include "device/toolchain.h"
#include "io/lines.h"
#include "kernel/description.h"

enum { LARGEST_FILE = 16 << 20, MOST_FILES = 4096 };

gb_status gb_language_of(const char *name, gb_language *language) {
    static const struct {
        const char *extension;
        gb_language language;
    } table[] = {
        {".cu", GB_CUDA}, {".cuh", GB_CUDA}, {".cl", GB_OPENCL}, {".c", GB_C}, {".py", GB_PYTHON}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        *language = table[i].language;
        if (g_str_has_suffix(name, table[i].extension))
            return GB_OK;
    }
    return gb_fail(GB_BAD_INPUT, "\"%s\" is no .cu, .cuh, .cl, .c or .py file", name);
}

char *gb_name_after_file(const char *path) {
    g_autofree char *stem = g_path_get_basename(path);
    *(strrchr(stem, '.') ? strrchr(stem, '.') : strchr(stem, '\0')) = '\0';
    return g_strndup(g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_'), 31);
}

const char *gb_path_in_suite(const gb_description *self, const char *name) {
    g_autofree char *folder = g_path_get_dirname(self->suite + strlen(self->root));
    return gb_intern_owned(g_canonicalize_filename(name, folder));
}

static const char *rooted(const gb_description *self, const char *path) {
    return gb_intern("%s%s", self->root, path);
}

gb_status gb_keep_file(gb_description *self, const char *path, const char **text) {
    if ((*text = g_hash_table_lookup(self->files, path)))
        return GB_OK;
    if (g_hash_table_size(self->files) == MOST_FILES)
        return gb_fail(GB_BAD_INPUT, "the sources pass the limit of %d files", MOST_FILES);
    /* An empty file is no table, but may well be a package's __init__.py. */
    struct stat file;
    bool is_empty = stat(rooted(self, path), &file) == 0 && S_ISREG(file.st_mode) && !file.st_size;
    char *contents = is_empty ? g_strdup("") : NULL;
    gb_status status =
        is_empty ? GB_OK : gb_read_text_file(rooted(self, path), LARGEST_FILE, &contents);
    *text = gb_keep(self->memory, contents);
    if (status)
        return status;
    g_hash_table_insert(self->files, (char *)gb_intern("%s", path), contents);
    self->digest = gb_digest_extend(self->digest, contents);
    return GB_OK;
}

/* Each file that could be included is taken, whatever the conditions around it. */
typedef struct {
    gb_description *description;
    gb_code *code;
    GRegex *mention;
    GPtrArray *folders; /* to look in, after the file's own */
    GPtrArray *paths;   /* found so far */
} search;

static void look_for(search *self, const char *name, const char *own_folder) {
    for (size_t i = 0; i <= self->folders->len; i++) {
        const char *path = gb_intern_owned(
            g_canonicalize_filename(name, i ? self->folders->pdata[i - 1] : own_folder));
        if (gb_is_regular_file(rooted(self->description, path)))
            gb_text_index(self->paths, path);
    }
}

/* Each dotted name among the words may be a module, or lead to one. */
static void look_for_modules(search *self, const char *words, const char *folder) {
    g_auto(GStrv) names = g_strsplit_set(words, " \t,()", -1);
    const char *package = "";
    for (char **name = names; *name; name++) {
        char *module = g_strdelimit(*name + strspn(*name, "."), ".", '/');
        look_for(self, gb_intern("./%s/%s.py", package, module), folder);
        package = *package ? package : gb_intern("%s", module);
        for (char *end = strchr(module, '\0'); end && *module; end = strrchr(module, '/')) {
            *end = '\0';
            look_for(self, gb_intern("%s.py", module), folder);
            look_for(self, gb_intern("%s/__init__.py", module), folder);
        }
    }
}

static void scan(search *self, const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(self->mention, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (self->code->language == GB_PYTHON)
            look_for_modules(self, name, folder);
        else if (*name)
            look_for(self, name, folder);
        else
            self->code->has_unknown_includes = true;
    }
}

/* Paths among the flags are relative to the suite, like all others. */
static gb_status read_flags(search *self, const char *flags) {
    static const char *const with_path[] = {"-isystem", "-iquote", "-idirafter",
                                            "-include", "-I",      "-L"};
    gb_description *description = self->description;
    g_auto(GStrv) words = NULL;
    self->code->options = "";
    if (*flags && !g_shell_parse_argv(flags, NULL, &words, NULL))
        return gb_fail(GB_BAD_INPUT, "a quote is open in the flags %s", flags);
    for (char **word = words; word && *word; word++) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(with_path) && !g_str_has_prefix(*word, with_path[i]))
            i++;
        const char *rest = i < G_N_ELEMENTS(with_path) ? *word + strlen(with_path[i]) : NULL;
        rest = rest && !*rest && word[1] ? *++word : rest;
        const char *path = rest ? gb_path_in_suite(description, rest) : NULL;
        bool is_kept = rest && with_path[i][1] != 'L';
        self->code->options = gb_join(
            self->code->options, " ",
            GB_QUOTED(rest ? with_path[i] : *word, is_kept ? rooted(description, path) : path));
        if (is_kept)
            gb_text_index(g_str_equal(with_path[i], "-include") ? self->paths : self->folders,
                          path);
    }
    return GB_OK;
}

/* A toolkit's headers are too many to list with each result. */
static void add_unkept(gb_code *code, const char *path) {
    code->digest = gb_digest_extend(code->digest, gb_digest_file(path, SIZE_MAX).hex);
    if (!g_str_has_prefix(path, "/usr/") && !g_str_has_prefix(path, gb_cuda_home()))
        code->unkept = gb_join(code->unkept, "\n", path);
}

/* What the compiler finds in other ways changes the build too, though no run keeps it: objects,
 * static libraries, and headers in any folder that a flag or the environment names. */
static void digest_unkept(search *self) {
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                            "LIBRARY_PATH"};
    gb_code *code = self->code;
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(code->options, NULL, &words, NULL);
    const char *list = words ? gb_intern_owned(g_strjoinv(":", words)) : "";
    GB_EACH (variable, variables, G_N_ELEMENTS(variables))
        list = gb_join(list, ":", gb_variable_or(*variable, ""));
    g_auto(GStrv) names = g_regex_split_simple("(?:^|[:,=])(?:-[IL]|@)?", list, G_REGEX_RAW, 0);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (char **name = names; *name; name++)
        gb_text_index(g_file_test(*name, G_FILE_TEST_IS_DIR) ? self->folders : files,
                      gb_intern_owned(g_canonicalize_filename(*name, NULL)));
    /* These are -lNAME, -l NAME and -l:FILE. */
    for (char **name = names; *name; name++) {
        const char *library = !g_str_has_prefix(*name, "-l") ? NULL
                              : (*name)[2]                   ? *name + 2
                                                             : name[1];
        for (size_t i = 0; library && i < self->folders->len; i++)
            gb_text_index(files, gb_intern(g_str_has_suffix(library, ".a") ? "%s/%s" : "%s/lib%s.a",
                                           (char *)self->folders->pdata[i], library));
    }
    GB_EACH (file, (const char **)files->pdata, files->len)
        if (gb_is_regular_file(*file))
            add_unkept(code, *file);
    /* Thrust names its own headers by macros, which must not keep its users out of the cache. */
    bool had_unknown_includes = code->has_unknown_includes;
    for (size_t i = 0, kept = self->paths->len; i < self->paths->len; i++) {
        g_autofree char *text = NULL;
        if (!g_file_get_contents(rooted(self->description, self->paths->pdata[i]), &text, NULL,
                                 NULL))
            continue;
        if (i >= kept)
            add_unkept(code, rooted(self->description, self->paths->pdata[i]));
        scan(self, self->paths->pdata[i], text);
    }
    code->has_unknown_includes = had_unknown_includes;
}

gb_status gb_load_code(gb_description *description, const char *name, const char *flags,
                       gb_code *code) {
    flags = flags ? flags : "";
    *code = (gb_code){.name = gb_intern("%s", name),
                      .unkept = "",
                      .digest = gb_digest_bytes(flags, strlen(flags))};
    if (gb_language_of(name, &code->language))
        return gb_failure();
    const char *path = gb_path_in_suite(description, name);
    code->path = rooted(description, path);
    g_autoptr(GRegex) mention = g_regex_new(
        code->language == GB_PYTHON ? "^[ \t]*(?:from|import)[ \t]([^#\n]*)"
                                    : "^[ \t]*#[ \t]*include[ \t]*(?|[<\"]([^>\"\n]+)|())",
        G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new(), paths = g_ptr_array_new();
    search self = {description, code, mention, folders, paths};
    gb_text_index(paths, path);
    gb_text_index(folders, gb_intern_owned(g_path_get_dirname(path)));
    if (read_flags(&self, flags) || gb_keep_file(description, path, &code->text))
        return gb_failure();
    for (size_t i = 0; i < paths->len; i++) {
        const char *text = NULL;
        if (gb_keep_file(description, paths->pdata[i], &text))
            return gb_failure();
        code->digest = gb_digest_extend(code->digest, text);
        scan(&self, paths->pdata[i], text);
    }
    /* The compiler gets the text, and not the file, so it cannot know the folder. */
    if (paths->len > 1 || code->has_unknown_includes)
        code->options = gb_intern("%s %s", GB_QUOTED("-I", rooted(description, folders->pdata[0])),
                                  code->options);
    if (code->language != GB_PYTHON)
        digest_unkept(&self);
    return GB_OK;
}
