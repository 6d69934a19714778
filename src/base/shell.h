/* Words for a POSIX shell. */
#ifndef GB_BASE_SHELL_H
#define GB_BASE_SHELL_H

#include <stddef.h>

/* The words, which end with NULL, each quoted if it needs that. The caller frees the line, and
 * g_shell_parse_argv splits it again. */
char *gb_shell_words(const char *const *words);

#define GB_SHELL_WORDS(...) gb_shell_words((const char *const[]){__VA_ARGS__, NULL})

#endif
