/* Random cascades, which pass a good share of any image's windows. */
#ifndef VISUM_TESTS_CASCADES_H
#define VISUM_TESTS_CASCADES_H

#include <visum/detect.h>

/* Between them, so many take every path. */
enum { RANDOM_CASCADES = 6 };

visum_cascade *random_cascade(int kind);

#endif
