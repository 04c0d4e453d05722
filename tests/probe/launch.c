#include "probe/launch.h"

#include "support/devices.h"

__asm__(".pushsection .rodata\n.globl probe_ptx\n.hidden probe_ptx\n"
        "probe_ptx: .incbin \"" PROBE_PTX_PATH "\"\n.byte 0\n.popsection");
extern const char probe_ptx[] __attribute__((visibility("hidden")));
static const visum_module probe_module = {"probe", probe_ptx};

visum_status run_probe(visum_stream *stream, const char *kernel, visum_grid grid, int32_t offence,
                       probe_memory *memory)
{
    const visum_image host = visum_image_wrap(memory, VISUM_U8, sizeof *memory, 1, 1, 0);
    const visum_allocator *allocator = visum_stream_allocator(stream);
    visum_image device = host;
    device.memory = VISUM_MEMORY_DEVICE;
    device.device = allocator->device;
    must(allocator->allocate(allocator, sizeof *memory, 16, &device.data));
    must(visum_copy(stream, &host, &device));

    visum_call call;
    visum_call_begin(&call, stream, "probe");
    visum_launch(&call, &probe_module, kernel, grid, &(probe_args){device.data, offence});
    const visum_status status = visum_call_end(&call);
    must(visum_copy(stream, &device, &host));
    must(allocator->release(allocator, device.data));
    return status;
}
