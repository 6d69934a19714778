/* Words for a POSIX shell. */
#ifndef GB_BASE_SHELL_H
#define GB_BASE_SHELL_H

#include "base/list.h"

/* The words, which end with NULL, each quoted if it needs that. The caller frees the line. */
char *gb_shell_words(const char *const *words);

/* The reverse: a list of char *. It knows only the quoting that gb_shell_words writes. */
gb_list gb_split_shell_words(const char *line);

#define GB_SHELL_WORDS(...) gb_shell_words((const char *const[]){__VA_ARGS__, NULL})

#endif
