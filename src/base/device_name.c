#include "base/device_name.h"

#include <string.h>

static bool mentions(const char *text, const char *part) {
    return text && strcasestr(text, part);
}

bool gb_selects_device(const char *wanted, gb_device_names device) {
    size_t length = strlen(device.backend);
    if (strcmp(wanted, "all") == 0 || strcmp(wanted, device.backend) == 0 ||
        strcmp(wanted, device.id) == 0)
        return true;
    if (strncmp(wanted, device.backend, length) != 0 || wanted[length] != ':')
        return false;
    const char *part = wanted + length + 1;
    if (!part[strspn(part, "0123456789")])
        return strcmp(part, "0") == 0 && strcmp(device.id, device.backend) == 0;
    return mentions(device.name, part) || mentions(device.platform, part) ||
           mentions(device.vendor, part);
}
