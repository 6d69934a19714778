/* Cases by devices, for a pull request and for a paper: a table per algorithm, with the fastest
 * time of each case in bold. */
#ifndef GB_EXPORT_MATRIX_H
#define GB_EXPORT_MATRIX_H

#include <stdio.h>

#include "results/study.h"

void gb_print_markdown_matrix(const gb_study *study, FILE *out);
void gb_print_latex_matrix(const gb_study *study, FILE *out);

#endif
