/* How a device's commands are timed. Results that were timed in two ways are never compared. */
#ifndef GB_BASE_CLOCK_H
#define GB_BASE_CLOCK_H

#include <stdint.h>

typedef enum {
    GB_TIMER_NONE,   /* we timed nothing */
    GB_TIMER_RAW,    /* version 0.1.0: with the timer's cost, after a flush that wrote */
    GB_TIMER_HOST,   /* the host's clock */
    GB_TIMER_OPENCL, /* the driver's records of its commands */
    GB_TIMER_CUPTI,  /* the same, for CUDA */
    GB_TIMER_EVENTS, /* marks before and after each command, less what they cost */
    GB_TIMER_MIXED,  /* a result whose processes differ in this */
} gb_timer;

/* In nanoseconds, or 0 where they are not known. */
typedef struct {
    gb_timer timer;
    int64_t tick;     /* the step between its readings */
    int64_t floor;    /* the time that it gives a command which does nothing */
    int64_t overhead; /* the timer's own cost, which was taken off each command */
} gb_clock;

#endif
