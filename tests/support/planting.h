/* Changed copies of the embedded kernels, for --kernels. */
#ifndef GB_TEST_PLANTING_H
#define GB_TEST_PLANTING_H

/* Writes FOLDER/FILE in the scratch folder, with the first anchor replaced, and gives its line.
 * The test fails if the file has no such anchor. */
int plant(const char *folder, const char *file, const char *anchor, const char *replacement);

#endif
