/* The driver's entry points that tests use and visum does not, in the form of cuda/api.h. */
#ifndef VISUM_TESTS_GRAPH_API_H
#define VISUM_TESTS_GRAPH_API_H

#include "cuda/api.h"

typedef struct CUgraph_st *cu_graph;
typedef struct CUgraphExec_st *cu_graph_exec;

enum { VCU_STREAM_CAPTURE_MODE_GLOBAL = 0 };

// clang-format off
#define VISUM_CU_GRAPH_FUNCTIONS(X) \
    X(cuStreamBeginCapture, _v2, (cu_stream stream, int mode)) \
    X(cuStreamEndCapture, , (cu_stream stream, cu_graph *graph)) \
    X(cuGraphInstantiateWithFlags, , (cu_graph_exec *exec, cu_graph graph, \
                                      unsigned long long flags)) \
    X(cuGraphLaunch, , (cu_graph_exec exec, cu_stream stream)) \
    X(cuGraphExecDestroy, , (cu_graph_exec exec)) \
    X(cuGraphDestroy, , (cu_graph graph))
// clang-format on

#endif
