/* Capture and replay. A graph is a list of work, and is its own executable form. */
#include <stdlib.h>

#include "standin/standin.h"

static _Thread_local int capture_mode = VCU_STREAM_CAPTURE_MODE_GLOBAL;

cu_result standin_cuThreadExchangeStreamCaptureMode(int *mode)
{
    const int previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return VCUDA_SUCCESS;
}

cu_result standin_spoil(cu_graph graph, cu_result result)
{
    if (graph)
        graph->spoilt = true;
    return result;
}

cu_result standin_check_unsafe_call(void)
{
    cu_result result = VCUDA_SUCCESS;
    for (cu_stream stream = standin_streams; stream; stream = stream->next)
        if (stream->capture && capture_mode != VCU_STREAM_CAPTURE_MODE_RELAXED)
            result = standin_spoil(stream->capture, VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

cu_result standin_cuStreamBeginCapture(cu_stream stream, int mode)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (mode != VCU_STREAM_CAPTURE_MODE_GLOBAL)
        standin_fault("only the global mode of capture, the strictest, is modelled");
    if ((uintptr_t)stream <= 1)
        return VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    STANDIN_TRY(standin_find_stream(&stream));
    if (stream->capture)
        return VCUDA_ERROR_ILLEGAL_STATE;
    stream->capture = standin_new(sizeof *stream->capture);
    *stream->capture = (struct CUgraph_st){.origin = stream, .references = 1};
    visum_standin.live.graphs++;
    return VCUDA_SUCCESS;
}

static void release(cu_graph graph)
{
    if (--graph->references)
        return;
    for (work *node = graph->nodes.first, *next; node; node = next) {
        next = node->next;
        free(node);
    }
    standin_free_blocks_of(graph);
    free(graph);
    visum_standin.live.graphs--;
}

cu_result standin_cuStreamEndCapture(cu_stream stream, cu_graph *graph)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    const cu_result result = standin_find_stream(&stream);
    cu_graph captured = stream->capture;
    if (!captured || captured->origin != stream)
        return VCUDA_ERROR_ILLEGAL_STATE;
    for (cu_stream joined = standin_streams; joined; joined = joined->next)
        if (joined->capture == captured)
            joined->capture = NULL;
    captured->origin = NULL;
    *graph = result ? NULL : captured;
    if (result)
        release(captured);
    return result;
}

cu_result standin_cuGraphInstantiateWithFlags(cu_graph_exec *exec, cu_graph graph,
                                              unsigned long long flags)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    if (flags)
        return VCUDA_ERROR_INVALID_VALUE;
    graph->references++;
    *exec = (cu_graph_exec)graph;
    return VCUDA_SUCCESS;
}

static void replay(const void *argument)
{
    cu_graph graph = *(const cu_graph *)argument;
    for (const work *node = graph->nodes.first; node; node = node->next)
        node->run(node->argument);
    release(graph);
}

cu_result standin_cuGraphLaunch(cu_graph_exec exec, cu_stream stream)
{
    STANDIN_CALL(NEEDS_CONTEXT);
    STANDIN_TRY(standin_find_stream(&stream));
    if (stream->capture)
        return standin_spoil(stream->capture, VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    cu_graph graph = (cu_graph)exec;
    graph->references++;
    standin_enqueue(stream, replay, &graph, sizeof(cu_graph));
    return VCUDA_SUCCESS;
}

cu_result standin_cuGraphDestroy(cu_graph graph)
{
    STANDIN_CALL(NEEDS_INIT);
    release(graph);
    return VCUDA_SUCCESS;
}

cu_result standin_cuGraphExecDestroy(cu_graph_exec exec)
{
    return standin_cuGraphDestroy((cu_graph)exec);
}
