/* Passing a job through a socket, as descriptors: that of a file which holds it and the answers,
 * and then those of its inputs. */
#ifndef GB_MEASURE_JOBS_H
#define GB_MEASURE_JOBS_H

#include <glib.h>

#include "measure/protocol.h"

/* The answers may be NULL. It is no failure if the other process has died. */
gb_status gb_send_job(int channel, gb_job *job, const gb_answers *answers);

/* NULL if the other end has closed. */
GMappedFile *gb_receive_job(int channel);
void gb_free_job(GMappedFile *file);

static inline gb_job *gb_job_in(GMappedFile *file) {
    return (gb_job *)g_mapped_file_get_contents(file);
}

#endif
