/* What the program ends with. A run stores it too. */
#ifndef GB_BASE_EXIT_STATUS_H
#define GB_BASE_EXIT_STATUS_H

enum { GB_EXIT_OK, GB_EXIT_WRONG, GB_EXIT_USAGE, GB_EXIT_FAILED };

#endif
