/* The DLL as a program meets it: test_dll WORDS [DRIVER]. WORDS must be in the reason for having no
 * GPU. A library that is loaded already stands for the system's of that name. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <visum/visum.h>

static void expect(int is_true, const char *what)
{
    if (!is_true) {
        fprintf(stderr, "not true: %s (%s)\n", what, visum_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    expect(argc == 2 || (argc == 3 && LoadLibraryA(argv[2])), "the driver of the test loads");
    visum_stream *stream = NULL;
    expect(visum_stream_create(&stream, "cuda") == VISUM_ERROR_NO_DEVICE, "there is no GPU");
    expect(strstr(visum_last_error(), argv[1]) != NULL, argv[1]);
    expect(visum_stream_create(&stream, "auto") == VISUM_OK, "auto takes the CPU");

    visum_cascade *cascade;
    expect(visum_cascade_load(&cascade, "absent") < 0 && !cascade, "a missing cascade is refused");

    expect(setlocale(LC_NUMERIC, "German") != NULL, "there is a locale with decimal commas");
    visum_image image;
    double mean = 0;
    const visum_image result = visum_image_wrap(&mean, VISUM_F64, 1, 1, 1, 0);
    expect(visum_set_threads(3) >= 0 &&
               visum_image_alloc(&image, NULL, VISUM_U8, 2000, 1000, 1, 1) >= 0 &&
               visum_fill(stream, &image, &(double){7}, 1) >= 0 &&
               visum_evaluate(stream, "mean(max(1,a) * 0.25)", &(visum_binding){"a", &image}, 1,
                              NULL, (const visum_image *[]){&result}, 1, NULL) >= 0,
           "an expression runs");
    expect(mean == 1.75, "its mean is 1.75");
    visum_image_free(&image);
    visum_stream_destroy(stream);
    return EXIT_SUCCESS;
}
