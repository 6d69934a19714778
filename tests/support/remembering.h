/* A device for tests that open many cases on it. */
#ifndef GB_TEST_REMEMBERING_H
#define GB_TEST_REMEMBERING_H

#include "device/device.h"

/* One at a time. It builds each source only once, since PoCL is slow even with a warm cache. */
gb_device *open_remembering_device(const gb_device_info *info);

#endif
