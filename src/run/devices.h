/* Finding devices without loading a driver into this process, and choosing among them. */
#ifndef GB_RUN_DEVICES_H
#define GB_RUN_DEVICES_H

#include "format/format.h"
#include "run/process.h"

typedef struct {
    gb_device_info info;
    bool is_named; /* and not just one of "all" */
} gb_chosen_device;

/* Only their spelling, which is the user's to mend whatever the machine has. */
gb_status gb_check_device_names(const char *list);

/* Appends a gb_chosen_device for each device in a --device list. */
gb_status gb_choose_devices(const char *list, int threads, GArray *chosen);

/* A row for each device, and one with the reason for each backend that has none. */
gb_status gb_describe_devices(gb_table *table);

#endif
