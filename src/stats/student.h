/* Student's t distribution. The degrees of freedom need not be whole. */
#ifndef GB_STATS_STUDENT_H
#define GB_STATS_STUDENT_H

/* The value that is exceeded with this chance, which is at most a quarter. */
double gb_t_quantile(double chance, double freedom);

#endif
