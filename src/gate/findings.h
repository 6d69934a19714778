/* A gate's findings as rows, for every format. */
#ifndef GB_GATE_FINDINGS_H
#define GB_GATE_FINDINGS_H

#include "base/text.h"
#include "format/table.h"
#include "gate/decision.h"

/* Of count findings. The caller frees the table. */
gb_table gb_findings_table(const gb_finding *findings, size_t count);

/* The caller frees these: a finding's variant, with what it is held to; its verdict, with why it
 * passes or not; and its notes, with its command. */
char *gb_finding_label(const gb_finding *finding);
char *gb_finding_verdict(const gb_finding *finding);
char *gb_finding_details(const gb_finding *finding);

/* "+5.2%", or "" for NaN. */
gb_short_text gb_percent_text(double ratio);

#endif
