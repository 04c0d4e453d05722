/* CUDA graphs, captured from a stream in the strictest mode. Any failure aborts. */
#ifndef VISUM_TESTS_GRAPHS_H
#define VISUM_TESTS_GRAPHS_H

#include <visum/stream.h>

#include "support/graph_api.h"

typedef struct test_graph {
    cu_graph nodes;
    cu_graph_exec executable;
} test_graph;

void begin_capture(visum_stream *stream);
test_graph end_capture(visum_stream *stream);

/* Launches the graph, and waits for it. */
void replay_graph(visum_stream *stream, test_graph graph);
void destroy_graph(visum_stream *stream, test_graph graph);

#endif
