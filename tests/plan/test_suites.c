/* From suite files and selections to planned cases. */
#include "algorithms/list.h"
#include "base/text.h"
#include "plan/plan.h"
#include "support/test.h"

static char planned[1 << 16];

/* Describes each case as its name and its number of variants. */
static gb_status plan(const char *text, gb_choice choice) {
    choice.suites = text ? scratch_text("suites/mine.ini", text) : choice.suites;
    choice.size = choice.size ? choice.size : "default";
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status = gb_plan(gb_algorithms, &choice, cases);
    *planned = '\0';
    for (size_t i = 0; i < cases->len && !status; i++) {
        const gb_planned_case *each = (gb_planned_case *)cases->data + i;
        gb_append_text(planned, sizeof planned, "%s x%u\n", each->name, each->variants->len);
    }
    return status;
}

static void expect_plan(const char *text, gb_choice choice, const char *cases) {
    assert_ok(plan(text, choice));
    assert_string_equal(planned, cases);
}

#define CASE(n, k, variants) "kmeans/n=" #n "/d=4/k=" #k "/iterations=20/type=f32 x" #variants "\n"

static void a_suite_reads_the_same_however_it_was_typed(void **state) {
    (void)state;
    const char *const spellings[] = {
        "[kmeans]\nn = 100\nk = 2\n",
        "[kmeans]\r\nn = 100\r\n\r\nk = 2\r\n",
        "[kmeans]\rn = 100\rk = 2\r",
        "[kmeans];title\nn\u00a0=\u00a0100\nk = \"2\"\ntype = 'f32'\n",
        "\f[kmeans]\nn = 100\nk = 2,2\n",
        "\xef\xbb\xbf[kmeans]\nn=100\nk=2",
        "# top\n; top\n[kmeans] # title\nn = 100 # many\n#k = 5\nk = 2 ; few\n",
        "  [ kmeans ]\n    n = 100\n\tk\t=\t2  \n",
        "[KMeans: a title]\nN = 1e2\nK: 2^1\nType = F32\n",
        "[any title]\nalgorithm = kmeans\nn = 100\nk = 2\nseed = 1\n",
        text_of("[kmeans %0300d]\nn = %1000s\nk = 2 # %01000d\n", 0, "100", 0),
        "[kmeans]\nn = 100\nk = 2, 2\n[kmeans]\nk = 2\nn = 100\n",
    };
    for (size_t i = 0; i < LENGTH(spellings); i++)
        expect_plan(spellings[i], (gb_choice){0}, CASE(100, 2, 5));
}

static void repeated_titles_and_empty_sections_are_cases_of_their_own(void **state) {
    (void)state;
    expect_plan("[kmeans]\nn = 10\nk = 2\n[kmeans]\n[kmeans]\nn = 20\n", (gb_choice){0},
                CASE(10, 2, 5) CASE(1048576, 8, 5) CASE(20, 8, 5));
}

static void parameters_sweep_cases_and_settings_sweep_their_variant(void **state) {
    (void)state;
    expect_plan("[kmeans]\nk = 2,3\nn = 10 , 20\nchunk = 1K, 2K, 1024\n", (gb_choice){0},
                CASE(10, 2, 6) CASE(10, 3, 6) CASE(20, 2, 6) CASE(20, 3, 6));
}

static void options_select_and_override(void **state) {
    (void)state;
    const char *text = "[kmeans]\nsize = smoke, full\nn = 10\n"
                       "[kmeans]\nn = 20\nvariant = fused, atomic\n";
    expect_plan(text, (gb_choice){0}, CASE(20, 8, 2));
    expect_plan(text, (gb_choice){.size = "full"}, CASE(10, 8, 5) CASE(20, 8, 2));
    expect_plan(text, (gb_choice){.size = "smoke", .variants = "buffered"}, CASE(10, 8, 1));
    expect_plan(text, (gb_choice){.size = "smoke", .case_glob = "*/n=2?/*"}, CASE(20, 8, 2));
    expect_plan(text, (gb_choice){.sets = (const char *[]){"n=5", "k = 1,2", "n=30", NULL}},
                CASE(30, 1, 2) CASE(30, 2, 2));
}

static void an_input_lies_beside_its_suite_unless_an_option_names_it(void **state) {
    (void)state;
    scratch_text("suites/near#1.csv", "1\n");
    const char *text = "[kmeans]\ninput = near#1.csv\nk = 1\n[kmeans]\nk = 3\nn = 10\n";
    expect_plan(text, (gb_choice){0},
                "kmeans/input=near#1.csv/k=1/iterations=20/type=f64 x5\n" CASE(10, 3, 5));
    expect_plan(text, (gb_choice){.input = scratch_text("far.csv", "1\n")},
                "kmeans/input=far.csv/k=8/iterations=20/type=f64 x5\n");
}

static const char *counting_to(int last) {
    static char list[1024];
    gb_copy_text(list, sizeof list, "1");
    for (int i = 2; i <= last; i++)
        gb_append_text(list, sizeof list, ",%d", i);
    return text_of("%s", list);
}

static const char *many_keys(void) {
    static char text[4096] = "[kmeans]\n";
    for (int i = 0; i < 300; i++)
        gb_append_text(text, sizeof text, "k%d = 1\n", i);
    return text;
}

static void a_mistake_is_named_with_its_line(void **state) {
    (void)state;
    const char *const mistakes[][2] = {
        {"# nothing\n", "mine.ini has no [section]"},
        {"", "mine.ini: the file is empty"},
        {"[kmeans] k = 2\n", "mine.ini:1: text follows the section's title"},
        {"[kmeans]\nk = 1,024\n", "mine.ini:2: k = 1,024 may have a comma within a number"},
        {"[lm]\nhuber_delta = 1,5\n", "mine.ini:2: huber_delta = 1,5 may have a comma"},
        {"[lm]\noutliers = 0,1, 0,0\n", "mine.ini:2: outliers = 0,1, 0,0 may have a comma"},
        {many_keys(), "mine.ini:258: the section has more than the limit of 256 keys"},
        {"k = 2\n[kmeans]\n", "mine.ini:1: k stands before the first [section]"},
        {"\n[kmeans\n", "mine.ini:2: expected [section] or key = value"},
        {"[kmeans]\r\n\r\nk 2\r\n", "mine.ini:3: expected [section] or key = value"},
        {"[kmean]\n", "mine.ini:1: unknown algorithm \"kmean\"; did you mean \"kmeans\"?"},
        {"[kmeans]\nk = 2\nK = 3\n", "mine.ini:3: K was already set at"},
        {"[kmeans]\nk =\n", "mine.ini:2: k must be a whole number"},
        {"[kmeans]\nk = 2,\n", "mine.ini:2: k must be a whole number"},
        {"[kmeans]\nsize = full\nk = 0\n", "mine.ini:3: k must be from 1"},
        {"[kmeans]\nsize = ful\n", "mine.ini:2: unknown size \"ful\""},
        {"[kmeans]\nvariant = fuse\n", "mine.ini:2: unknown variant \"fuse\""},
        {"[kmeans]\nignore = last\n", "mine.ini:2: ignore applies only to an input file"},
        {"[kmeans]\ninput = absent.csv\n", "mine.ini:2: cannot read"},
        {"[kmeans]\nsize = full\n", "has no case at size default"},
        {text_of("[kmeans]\nk = %5000d\n", 2), "mine.ini:2: the line is longer than"},
        {text_of("[kmeans]\nd = %s\nk = %s\n", counting_to(100), counting_to(101)),
         "mine.ini:3: the sweep grows past the limit of 10000"},
        {text_of("[kmeans]\nd = %s\nk = %s\n", counting_to(100), counting_to(26)),
         "mine.ini:1: cases times variants grow past the limit of 10000"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++)
        assert_fails(plan(mistakes[i][0], (gb_choice){0}), GB_BAD_INPUT, mistakes[i][1]);
    const char *wide = scratch_bytes("wide.ini", "\xff\xfe[\0k\0", 6);
    assert_fails(plan(NULL, (gb_choice){.suites = wide}), GB_BAD_INPUT, "is UTF-16");
}

static void the_shipped_suites_have_every_size(void **state) {
    (void)state;
    static const char *const sizes[] = {"smoke", "default", "full"};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        assert_ok(plan(NULL, (gb_choice){.suites = "all", .size = sizes[i]}));
        for (const gb_algorithm *const *algorithm = gb_algorithms; *algorithm; algorithm++)
            assert_contains(planned, text_of("%s/", (*algorithm)->name));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suite_reads_the_same_however_it_was_typed),
        cmocka_unit_test(repeated_titles_and_empty_sections_are_cases_of_their_own),
        cmocka_unit_test(parameters_sweep_cases_and_settings_sweep_their_variant),
        cmocka_unit_test(options_select_and_override),
        cmocka_unit_test(an_input_lies_beside_its_suite_unless_an_option_names_it),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(the_shipped_suites_have_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
