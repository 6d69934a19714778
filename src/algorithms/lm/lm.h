#ifndef LM_H
#define LM_H

#include "reference/lm.h"

extern const gb_algorithm lm_algorithm;

enum { LM_MOST_VERTICES = 1 << 26, LM_MOST_CAMERAS = 1 << 24, LM_MOST_FACTORS = 1 << 28 };

gb_status lm_read(gb_case *problem, const char *path, char note[GB_NOTE_SIZE]);
gb_status lm_generate(gb_case *problem, char note[GB_NOTE_SIZE]);
gb_status lm_derive(gb_case *problem);
gb_status lm_list_files(const gb_case *problem, gb_case_file files[GB_MAX_FILES]);

/* Sets the rows in the order of their ids. Of two equal ids, the earlier row comes first. */
void lm_sort_by_id(const lm_vertex_row *vertices, int64_t count, int32_t *rows);

/* The first rank whose id is not below this one. */
int64_t lm_rank_of_id(const lm_vertex_row *vertices, const int32_t *rows, int64_t count,
                      int64_t id);

#endif
