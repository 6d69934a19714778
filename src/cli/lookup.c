#include "cli/lookup.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static unsigned kind_of(const struct poptOption *option) {
    return option->argInfo & POPT_ARG_MASK;
}

/* Flattens a table, and those that it includes, into a list of struct poptOption. */
static void collect_options(const struct poptOption *table, gb_list *options) {
    for (; table && (table->longName || table->shortName || table->arg); table++) {
        if (kind_of(table) == POPT_ARG_INCLUDE_TABLE)
            collect_options(table->arg, options);
        else if (table->longName)
            gb_list_add(options, table);
    }
}

static const struct poptOption *find_option(const gb_list *options, const char *argument) {
    const struct poptOption *option = options->items;
    for (size_t i = 0; i < options->count; i++, option++) {
        size_t length = strlen(option->longName);
        bool is_long = argument[1] == '-' && strcspn(argument + 2, "=") == length &&
                       strncmp(argument + 2, option->longName, length) == 0;
        bool is_short = argument[1] && argument[1] == option->shortName && !argument[2];
        if (is_long || is_short)
            return option;
    }
    return NULL;
}

static gb_status fail_unknown_among(const gb_list *options, const char *argument) {
    gb_list names = {.item_size = sizeof(char *)};
    const struct poptOption *option = options->items;
    for (size_t i = 0; i < options->count; i++, option++) {
        char *name = g_strdup_printf("--%s", option->longName);
        if (find_option(options, name) == option)
            gb_list_add(&names, &name);
        else
            free(name);
    }
    char *typed = g_strdup_printf("%.*s", (int)strcspn(argument, "="), argument);
    gb_status status = gb_fail_unknown("option", typed, names.items, names.count);
    free(typed);
    gb_free_texts(&names);
    return status;
}

gb_status gb_fail_unknown_option(const struct poptOption *options, const char *argument) {
    gb_list flat = {.item_size = sizeof(struct poptOption)};
    collect_options(options, &flat);
    gb_status status = fail_unknown_among(&flat, argument);
    gb_list_free(&flat);
    return status;
}

static gb_status skip_options(const gb_list *options, int argc, char **argv, int *index) {
    for (; *index < argc && argv[*index][0] == '-'; ++*index) {
        const char *argument = argv[*index];
        const struct poptOption *option = find_option(options, argument);
        if (!option)
            return fail_unknown_among(options, argument);
        bool takes_value = kind_of(option) != POPT_ARG_NONE && kind_of(option) != POPT_ARG_VAL;
        if (takes_value && !strchr(argument, '='))
            ++*index;
    }
    return GB_OK;
}

static gb_status command_named(const gb_command *const *commands, const char *name,
                               const gb_command **command) {
    gb_list names = {.item_size = sizeof(char *)};
    for (; *commands; commands++) {
        if ((*commands)->hidden)
            continue;
        gb_list_add(&names, &(*commands)->name);
        if (strcmp((*commands)->name, name) == 0)
            *command = *commands;
    }
    gb_status status =
        *command ? GB_OK : gb_fail_unknown("command", name, names.items, names.count);
    gb_list_free(&names);
    return status;
}

gb_status gb_find_command(const gb_command *const *commands, const struct poptOption *shared,
                          int argc, char **argv, const gb_command **command) {
    /* Any command's option may come first, so all of them decide which words are values. */
    gb_list options = {.item_size = sizeof(struct poptOption)};
    collect_options(shared, &options);
    for (size_t i = 0; commands[i]; i++)
        collect_options(commands[i]->options, &options);
    int index = 1;
    gb_status status = skip_options(&options, argc, argv, &index);
    gb_list_free(&options);
    *command = NULL;
    return status || index >= argc ? status : command_named(commands, argv[index], command);
}
