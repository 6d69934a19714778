/* Colours and shapes. A colour stands for a device or, in pale tones, for a stage. */
#ifndef GB_PLOT_STYLE_H
#define GB_PLOT_STYLE_H

#include <stddef.h>

/* gnuplot's point and dash types; 0 draws none. With neither, it is a filled box. */
typedef struct {
    const char *colour;
    int point, dash;
} gb_style;

#define GB_INK "#222222"
#define GB_FAINT_INK "#595959"
#define GB_ALARM_INK "#A50F15"
#define GB_BAND_COLOUR "#DDE7F1"

/* Its colour and point follow from the id alone, so they hold across plots and runs. */
gb_style gb_device_style(const char *device);

/* The point and dash of an algorithm's variant, in any colour. */
gb_style gb_variant_style(int variant_index, const char *colour);

enum { GB_STAGE_COLOURS = 9 }; /* the last is for all further stages */
gb_style gb_stage_style(size_t index);

#endif
