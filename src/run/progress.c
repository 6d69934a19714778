#include "run/progress.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/host.h"

enum { LINE_SIZE = 2048, USUAL_WIDTH = 80 };

static char task[LINE_SIZE];
static bool is_drawn;

/* File names reach these lines, and must not steer the terminal. */
static void make_printable(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = '?';
}

void gb_progress_clear(void) {
    if (is_drawn)
        fputs("\r\033[K", stderr);
    is_drawn = false;
}

void gb_progress_task(const char *format, ...) {
    g_autofree char *text = GB_FORMATTED(format);
    g_strlcpy(task, text, sizeof task);
    make_printable(task);
    gb_progress_phase("starting");
}

/* A line that wrapped could not be drawn over, so the task gives way to the phase. */
void gb_progress_phase(const char *phase) {
    if (!isatty(STDERR_FILENO))
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = (window.ws_col > 3 ? window.ws_col : USUAL_WIDTH) - 3;
    int room = width - (int)strlen(phase);
    fprintf(stderr, "\r%.*s: %.*s\033[K", room > 0 ? room : 0, task, width, phase);
    is_drawn = true;
}

void gb_progress_step(const char *format, ...) {
    const int64_t pause = 3000000000;
    static int64_t due;
    g_autofree char *step = GB_FORMATTED(format);
    gb_progress_task("%s", step);
    gb_progress_phase("measuring");
    if (isatty(STDERR_FILENO) || gb_now() < due)
        return;
    gb_progress_notice("%s", step);
    due = gb_now() + pause;
}

void gb_progress_outcome(const char *outcome, bool matters) {
    if (matters || !isatty(STDERR_FILENO))
        gb_progress_notice("%s: %.*s", task, (int)strcspn(outcome, "\n"), outcome);
}

void gb_progress_notice(const char *format, ...) {
    g_autofree char *line = GB_FORMATTED(format);
    make_printable(line);
    gb_progress_clear();
    fprintf(stderr, "%s\n", line);
}
