/* Databases for the commands that only read them. */
#ifndef GB_TEST_SAMPLE_DATABASE_H
#define GB_TEST_SAMPLE_DATABASE_H

/* A group set-up. Makes the default database: run 1 is add_full_run, labelled "full"; run 2 is
 * add_awkward_run; run 3 is unfinished and has one ok result, which was not timed. */
int make_sample_database(void **state);

#define RICH_STEM "kmeans_n=4096_k=4"

/* Another, which feeds every kind of plot. Every result has ten iterations and three processes.
 *   ceilings   the H100's, through CUDA
 *   2 to 9     fused on cuda:0; 9 is labelled "before"
 *   10 to 13   the same, a quarter slower; 10 is labelled "after"
 *   rich       four variants on the five devices for n=4096, where atomic is wrong on cuda:0 and
 *              has errors elsewhere, and fused for n=1024 and 16384, the last wrong on cpu
 *   imported   two unchecked results, the first of 0.35 ns
 *   awkward    an unfinished sweep with AWKWARD_TEXT and markup in its stages and metrics too
 *   latest     add_awkward_run */
int make_rich_database(void **state);

/* One run of "tiled" on cuda:0, for n=1024, 2048 and so on. ts=8 takes 310 us, and the default of
 * 16 takes 155. ts=32 takes 77.5, but for n=1024 it cannot be told from 16. */
void make_sweep_database(const char *path, int sizes);

/* Only the wrong results of "rich" have this median, which the store is given to keep out. */
#define WRONG_MEDIAN "1204505"

#endif
