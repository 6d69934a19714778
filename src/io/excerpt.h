/* Text from a file, made fit for a message. */
#ifndef GB_IO_EXCERPT_H
#define GB_IO_EXCERPT_H

typedef struct {
    char text[48];
} gb_excerpt;

/* Its start, as one line of valid UTF-8. */
gb_excerpt gb_excerpt_of(const char *text);

#endif
