#include "algorithms/lm/tags.h"

#include <string.h>
#include <strings.h>

const lm_tag lm_tags[] = {
    {"VERTEX_SE2", LM_SE2, LM_VERTEX_LINE, .values = 3},
    {"VERTEX_XY", LM_SE2, LM_VERTEX_LINE, .values = 2, .is_of_landmark = true},
    {"EDGE_SE2", LM_SE2, LM_EDGE_LINE, .values = 3, .weighed = 3},
    {"EDGE_SE2_XY", LM_SE2, LM_EDGE_LINE, .values = 2, .weighed = 2, .is_of_landmark = true},
    {"EDGE_PRIOR_SE2", LM_SE2, LM_PRIOR_LINE, .values = 3, .weighed = 3},
    {"EDGE_PRIOR_SE2_XY", LM_SE2, LM_PRIOR_LINE, .values = 2, .weighed = 2},
    {"EDGE_PRIOR_XY", LM_SE2, LM_PRIOR_LINE, .values = 2, .weighed = 2, .is_of_landmark = true},
    {"VERTEX_SE3:QUAT", LM_SE3, LM_VERTEX_LINE, .values = 7},
    {"EDGE_SE3:QUAT", LM_SE3, LM_EDGE_LINE, .values = 7, .weighed = 6},
    {"EDGE_SE3_PRIOR", LM_SE3, LM_PRIOR_LINE, .values = 7, .weighed = 6, .has_offset = true},
    {"VERTEX2", LM_SE2, LM_VERTEX_LINE, .values = 3, .is_toro = true},
    {"VERTEX", LM_SE2, LM_VERTEX_LINE, .values = 3, .is_toro = true},
    {"EDGE2", LM_SE2, LM_EDGE_LINE, .values = 3, .weighed = 3, .is_toro = true},
    {"EDGE", LM_SE2, LM_EDGE_LINE, .values = 3, .weighed = 3, .is_toro = true},
    {"VERTEX3", LM_SE3, LM_VERTEX_LINE, .values = 6, .is_toro = true},
    {"EDGE3", LM_SE3, LM_EDGE_LINE, .values = 6, .weighed = 6, .is_toro = true},
    {0},
};

const lm_tag *lm_tag_named(const char *name) {
    for (const lm_tag *tag = lm_tags; tag->name; tag++)
        if (strcasecmp(tag->name, name) == 0)
            return tag;
    return NULL;
}

/* A list, since skipping a factor would give a wrong answer. They are other kinds of vertex, which
 * no known factor can reach, parameters, sensors' data, and TORO's hints. */
bool lm_is_skipped_tag(const char *name) {
    static const char *const starts[] = {"VERTEX_",   "PARAMS_", "ROBOTLASER", "RAWLASER",
                                         "FLASER",    "RLASER",  "LASER_DATA", "IMU_DATA",
                                         "RGBD_DATA", "DATA",    "EQUIV"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (strncasecmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
