/* The worker's own memory, where a plug-in may keep what no buffer shows. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/host.h"
#include "base/numbers.h"
#include "measure/checks.h"

enum { CHUNK = 1 << 20, LEAST_PAGE = 4096 };

typedef struct {
    const gb_needle *needle;
    uintptr_t spared, spared_bytes;
    int memory; /* through a file, where a page that has gone is an error and no crash */
    char *chunk;
} search;

/* Moves the start to the chunk's first resident page, and gives the bytes of that run of them. */
static size_t resident_run(uintptr_t *start, uintptr_t end) {
    unsigned char pages[CHUNK / LEAST_PAGE] = {0};
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = MIN(end - *start, CHUNK) / page;
    mincore((void *)*start, count * page, pages); // NOLINT(performance-no-int-to-ptr)
    size_t first = 0, length = 0;
    while (first < count && !(pages[first] & 1))
        first++;
    while (first + length < count && pages[first + length] & 1)
        length++;
    *start += first * page;
    return length * page;
}

/* Of a byte that memory is seldom full of, which makes memchr fast where memmem can crawl. */
static size_t rarest_place(const gb_needle *needle) {
    size_t counts[256] = {
        [0] = GB_NEEDLE_BYTES, [GB_FIRST_GARBAGE] = GB_NEEDLE_BYTES, [0xff] = GB_NEEDLE_BYTES};
    size_t rarest = 0;
    for (size_t i = 0; i < needle->size; i++)
        counts[needle->bytes[i]]++;
    for (size_t i = 0; i < needle->size; i++)
        rarest = counts[needle->bytes[i]] < counts[needle->bytes[rarest]] ? i : rarest;
    return rarest;
}

static const char *find(const gb_needle *needle, const char *from, const char *stop) {
    size_t rare = rarest_place(needle);
    for (; stop - from >= (ptrdiff_t)needle->size; from++) {
        from = memchr(from + rare, needle->bytes[rare], stop - from - needle->size + 1);
        if (!from)
            break;
        from -= rare;
        if (memcmp(from, needle->bytes, needle->size) == 0)
            return from;
    }
    return NULL;
}

static void erase_in_region(const search *self, uintptr_t start, uintptr_t end) {
    size_t size = self->needle->size;
    char garbage[GB_NEEDLE_BYTES];
    memset(garbage, GB_FIRST_GARBAGE, sizeof garbage);
    for (size_t bytes = 0; start < end; start += bytes) {
        if (!(bytes = resident_run(&start, end)))
            continue;
        ssize_t got =
            pread(self->memory, self->chunk, MIN(end - start, bytes + size - 1), (off_t)start);
        const char *at = self->chunk, *stop = self->chunk + gb_max(got, 0);
        for (; (at = find(self->needle, at, stop)); at += size) {
            uintptr_t address = start + (at - self->chunk);
            if (address - self->spared >= self->spared_bytes &&
                pwrite(self->memory, garbage, size, (off_t)address) < 0)
                return;
        }
    }
}

/* A region larger than the host's memory is a sanitizer's shadow. */
void gb_erase_from_heap(const gb_needle *needle, const void *spared, size_t spared_bytes) {
    search self = {needle, (uintptr_t)spared, spared_bytes,
                   open("/proc/self/mem", O_RDWR | O_CLOEXEC), gb_new(CHUNK + GB_NEEDLE_BYTES, 1)};
    FILE *maps = fopen("/proc/self/maps", "re");
    uint64_t largest = gb_host_memory();
    for (char line[4096]; maps && fgets(line, sizeof line, maps);) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (strncmp(rest, " rw-p", 5) == 0 && !strchr(rest, '/') && !strstr(rest, "[stack]") &&
            end - start <= largest)
            erase_in_region(&self, start, end);
    }
    if (maps)
        fclose(maps);
    close(self.memory);
    free(self.chunk);
}
