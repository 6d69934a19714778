/* Part of gb_study_open. */
#ifndef GB_REPORT_STUDY_ORDER_H
#define GB_REPORT_STUDY_ORDER_H

#include "report/study.h"

/* Sorts and labels the entries, and finds the algorithms, cases and devices. */
void gb_order_study(gb_study *study);

#endif
