#include "support/graphs.h"

#include "core/stream.h"
#include "support/devices.h"

static struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FIELD(name, suffix, parameters) cu_result(*name) parameters;
    VISUM_CU_GRAPH_FUNCTIONS(FIELD)
} api;

#define MUST_CU(name, ...) must(visum_cu_status(api.name(__VA_ARGS__), #name, __FILE__, __LINE__))

/* Not visum_context_enter(), which relaxes the mode of capture. */
static void push_context(const visum_stream *stream)
{
#define FIND(name, suffix, parameters) find_driver_function(&api.name, #name #suffix);
    VISUM_CU_GRAPH_FUNCTIONS(FIND)
    must(VISUM_CU(cuCtxPushCurrent, stream->device.context->handle));
}

static void pop_context(void)
{
    cu_context context = NULL;
    must(VISUM_CU(cuCtxPopCurrent, &context));
}

void begin_capture(visum_stream *stream)
{
    push_context(stream);
    MUST_CU(cuStreamBeginCapture, stream->native, VCU_STREAM_CAPTURE_MODE_GLOBAL);
    pop_context();
}

test_graph end_capture(visum_stream *stream)
{
    test_graph graph = {0};
    push_context(stream);
    MUST_CU(cuStreamEndCapture, stream->native, &graph.nodes);
    MUST_CU(cuGraphInstantiateWithFlags, &graph.executable, graph.nodes, 0);
    pop_context();
    return graph;
}

void replay_graph(visum_stream *stream, test_graph graph)
{
    push_context(stream);
    MUST_CU(cuGraphLaunch, graph.executable, stream->native);
    pop_context();
    must(visum_stream_synchronize(stream));
}

void destroy_graph(visum_stream *stream, test_graph graph)
{
    push_context(stream);
    MUST_CU(cuGraphExecDestroy, graph.executable);
    MUST_CU(cuGraphDestroy, graph.nodes);
    pop_context();
}
