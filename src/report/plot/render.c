#include "report/plot/render.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "format/escape.h"
#include "report/plot/layout.h"

enum { MOST_SCRIPTS = 256 };

static gb_status run(const char *folder, char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, folder);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    /* Our scripts are UTF-8, and in another locale gnuplot warns that it cannot convert them. */
    setenv("LC_ALL", "C.UTF-8", 1);
    pid_t child = 0;
    int error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT)
        return gb_fail(GB_UNSUPPORTED, "plots need gnuplot, which is not on the PATH; on Debian or "
                                       "Ubuntu: sudo apt-get install gnuplot-nox");
    if (error)
        return gb_fail(GB_FAILED, "cannot start gnuplot: %s", strerror(error));
    int outcome = 0;
    if (waitpid(child, &outcome, 0) < 0)
        return gb_fail(GB_FAILED, "cannot wait for gnuplot: %s", strerror(errno));
    if (!WIFEXITED(outcome) || WEXITSTATUS(outcome))
        return gb_fail(GB_FAILED, "gnuplot could not draw the plots in %s", folder);
    return GB_OK;
}

static gb_status run_gnuplot(const char *folder, const gb_list *names, bool share_starts) {
    size_t batch = share_starts ? MOST_SCRIPTS : 1;
    gb_status status = GB_OK;
    for (size_t first = 0; first < names->count && !status; first += batch) {
        /* The user's ~/.gnuplot would make the image differ from machine to machine. */
        char *arguments[MOST_SCRIPTS + 3] = {"gnuplot", "--default-settings"};
        char **scripts = arguments + 2;
        for (size_t i = 0; i < batch && first + i < names->count; i++)
            scripts[i] = gb_format("%s.gp", ((char **)names->items)[first + i]);
        status = run(folder, arguments);
        for (; *scripts; scripts++)
            free(*scripts);
    }
    return status;
}

enum { LONGEST_SUBJECT = 160, LONGEST_VARIETY = 40 };

static bool is_taken(const gb_list *images, const char *name) {
    for (size_t i = 0; i < images->count; i++)
        if (strcasecmp(((gb_image *)images->items)[i].name, name) == 0)
            return true;
    return false;
}

/* SUBJECT.KIND[-VARIETY][.NUMBER]. A subject that is cut short gets a digest. */
static char *image_name(const gb_list *images, const gb_chart *chart) {
    char *subject = gb_harmless_name(chart->subject, LONGEST_SUBJECT);
    char *variety = gb_harmless_name(chart->variety ? chart->variety : "", LONGEST_VARIETY);
    size_t length = strlen(chart->subject);
    char *plain =
        gb_format("%s%s%.*s.%s%s%s", subject, length > LONGEST_SUBJECT ? "-" : "",
                  length > LONGEST_SUBJECT ? 8 : 0, gb_digest_bytes(chart->subject, length).hex,
                  chart->kind, *variety ? "-" : "", variety);
    char *name = gb_format("%s", plain);
    for (int number = 2; is_taken(images, name); number++) {
        free(name);
        name = gb_format("%s.%d", plain, number);
    }
    free(plain);
    free(variety);
    free(subject);
    return name;
}

static gb_status write_figures(const gb_chart *chart, const gb_page *page, const char *folder,
                               gb_list *images) {
    size_t next = 0;
    do {
        const gb_image image = {chart, image_name(images, chart)};
        gb_list_add(images, &image);
        gb_figure figure;
        gb_figure_open(&figure, page);
        next = gb_lay_out_chart(&figure, chart, next);
        if (gb_figure_save(&figure, folder, image.name))
            return gb_failure();
    } while (next);
    return GB_OK;
}

gb_status gb_render_charts(const gb_list *charts, const gb_page *page, const char *folder,
                           gb_list *images) {
    *images = (gb_list){.item_size = sizeof(gb_image)};
    for (size_t i = 0; i < charts->count; i++)
        if (write_figures((const gb_chart *)charts->items + i, page, folder, images))
            return gb_failure();
    gb_list names = {.item_size = sizeof(char *)};
    for (size_t i = 0; i < images->count; i++)
        gb_list_add(&names, &((gb_image *)images->items)[i].name);
    gb_status status = run_gnuplot(folder, &names, page->is_embedded);
    gb_list_free(&names);
    return status;
}

void gb_free_images(gb_list *images) {
    for (size_t i = 0; i < images->count; i++)
        free(((gb_image *)images->items)[i].name);
    gb_list_free(images);
}
