#include "import/programs.h"

#include <stdlib.h>
#include <string.h>
#include <wordexp.h>

#include "base/text.h"

const char *gb_program_name(const char *executable) {
    for (const char *slash; (slash = strpbrk(executable, "/\\"));)
        executable = slash + 1;
    return executable;
}

/* A name that several programs have belongs to none, which null says. */
void gb_add_owner(json_t *owners, const char *name, const char *program) {
    if (*program)
        json_object_set_new_nocheck(owners, name,
                                    !json_object_get(owners, name) ||
                                            gb_fetched_is(owners, name, program)
                                        ? json_string_nocheck(program)
                                        : json_null());
}

gb_status gb_add_stored_owners(json_t *owners, gb_store *store) {
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_IMPORTED, GB_NONE, &rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        wordexp_t command;
        if (wordexp(gb_fetched_text(row, "command"), &command, WRDE_NOCMD))
            continue;
        gb_add_owner(owners, gb_fetched_text(row, "name"),
                     command.we_wordc ? gb_program_name(command.we_wordv[0]) : "");
        wordfree(&command);
    }
    json_decref(rows);
    return status;
}

char *gb_imported_case_name(const json_t *owners, const char *name, const char *program) {
    char *longer = gb_format("%s/%s", program, name);
    if (*program &&
        (json_is_null(json_object_get(owners, name)) || json_object_get(owners, longer)))
        return longer;
    free(longer);
    return gb_format("%s", name);
}
