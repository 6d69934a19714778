#include "device/machine_code.h"

#include <elf.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <jansson.h>

#include "base/numbers.h"
#include "base/text.h"

/* Empty if there is none. A cubin is an ELF file, and NVRTC's own are taken to be sound. */
static gb_digest digest_of_section(const gb_cubin *whole, const char *prefix, const char *kernel) {
    const char *cubin = whole->code;
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)cubin;
    if (whole->size < sizeof *file || memcmp(cubin, ELFMAG, SELFMAG) != 0)
        return (gb_digest){""};
    g_autofree char *name = g_strconcat(prefix, kernel, NULL);
    const Elf64_Shdr *sections = (const Elf64_Shdr *)(cubin + file->e_shoff);
    GB_EACH (section, sections, file->e_shnum)
        if (g_str_equal(cubin + sections[file->e_shstrndx].sh_offset + section->sh_name, name))
            return gb_digest_bytes(cubin + section->sh_offset, section->sh_size);
    return (gb_digest){""};
}

/* The sum of the numbers that stand before these words, which ptxas leaves out for 0. */
static int sum_before(const char *report, const char *words) {
    int sum = 0;
    for (const char *end = report; (end = strstr(end, words)); end++) {
        const char *number = end;
        while (number > report && g_ascii_isdigit(number[-1]))
            number--;
        sum += number < end ? (int)strtol(number, NULL, 10) : 0;
    }
    return sum;
}

/* A kernel's report is followed by those of the functions that it calls, and their spills are its
 * own. Only the log tells spills from other uses of the stack. */
void gb_read_machine_code(const gb_cubin *cubin, const char *entry, int architecture,
                          GArray *kernels) {
    g_auto(GStrv) reports = g_strsplit(cubin->log, "Compiling entry function '", -1);
    for (char **report = reports + (*reports != NULL); *report; report++) {
        g_autofree char *name = g_strndup(*report, strcspn(*report, "'"));
        gb_machine_code code = {
            .digest = gb_digest_extend(digest_of_section(cubin, ".text.", name),
                                       digest_of_section(cubin, ".nv.constant2.", name).hex),
            .architecture = architecture,
            .registers = sum_before(*report, " registers"),
            .spill_bytes = sum_before(*report, " bytes spill stores"),
            .local_bytes = MAX(sum_before(*report, " bytes stack frame"),
                               sum_before(*report, " bytes cumulative stack size")),
            .shared_bytes = sum_before(*report, " bytes smem")};
        gb_copy_text(code.name, sizeof code.name,
                     entry && g_strcmp0(name, cubin->symbol) == 0 ? entry : name);
        g_array_append_val(kernels, code);
    }
}

const gb_architecture *gb_find_architecture(int architecture) {
    static const gb_architecture known[] = {
        {70, 64, 32, 96, 80, 6},    {75, 32, 16, 64, 40, 4},      {80, 64, 32, 164, 108, 40},
        {86, 48, 16, 100, 84, 6},   {87, 48, 16, 164, 16, 4},     {89, 48, 24, 100, 128, 72},
        {90, 64, 32, 228, 132, 50}, {100, 64, 32, 228, 148, 126}, {103, 64, 32, 228, 148, 126},
        {110, 48, 24, 228, 20, 32}, {120, 48, 24, 100, 170, 96},  {121, 48, 24, 100, 48, 24},
    };
    GB_EACH (each, known, G_N_ELEMENTS(known))
        if (each->architecture == architecture)
            return each;
    return NULL;
}

/* Each quarter of a multiprocessor has its own registers, and a warp lies in one. From Ampere on,
 * the system takes 1 KiB of shared memory for each group. */
double gb_occupancy(const gb_machine_code *code) {
    enum { WARP = 32, QUARTERS = 4, REGISTERS = 16384, REGISTER_UNIT = 256, USUAL_GROUP = 256 };
    const gb_architecture *limits = gb_find_architecture(code->architecture);
    if (!limits)
        return NAN;
    bool is_ampere = code->architecture >= 80;
    int warps = (int)gb_ceil_div(code->group_size ? code->group_size : USUAL_GROUP, WARP);
    int registers = (int)gb_round_up(MAX(code->registers, 1) * WARP, REGISTER_UNIT);
    int shared = (int)gb_round_up(code->shared_bytes + code->dynamic_bytes + (is_ampere ? 1024 : 0),
                                  is_ampere ? 128 : 256);
    int groups = MIN(limits->warps, REGISTERS / registers * QUARTERS) / warps;
    groups = MIN(groups, MIN(limits->groups, limits->shared_kib * 1024 / MAX(shared, 1)));
    return (double)(groups * warps) / limits->warps;
}

char *gb_machine_code_json(const GArray *kernels) {
    json_t *all = json_array();
    GB_EACH_IN (gb_machine_code, code, kernels)
        if (code->kernel)
            json_array_append_new(
                all, json_pack("{ss ss si si si si so* so*}", "name", code->name, "digest",
                               code->digest.hex, "registers", code->registers, "spill_bytes",
                               code->spill_bytes, "local_bytes", code->local_bytes, "shared_bytes",
                               code->shared_bytes + code->dynamic_bytes, "group_size",
                               code->group_size ? json_integer(code->group_size) : NULL,
                               "occupancy", json_real(gb_occupancy(code))));
    char *text = json_array_size(all) ? json_dumps(all, JSON_COMPACT) : NULL;
    json_decref(all);
    return text;
}
