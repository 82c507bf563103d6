// OpenCL's own handles, for sharing queues and buffers with PyOpenCL.
#include "define.h"
#include "opencl/backend.h"

namespace anywarp::bindings {

void bind_opencl(nb::module_& module) {
  module.def("_device_of_queue",
             [](std::uintptr_t queue) { return DeviceRef{&Context::of(opencl::device_of_queue(queue))}; });
  module.def("_adopt_buffer", [](const DeviceRef& device, std::uintptr_t buffer, nb::handle owner) {
    Context& context = *device.context;
    const auto storage = Storage::adopt(context, opencl::adopt_buffer(context.device, buffer, keep(owner)));
    storage->block->seen_by_host = true;  // The other library's queue is not ordered after ours.
    return Array(storage, storage->shape, DType::uint8);
  });
  module.def("_lend_buffer", [](const Array& x) {
    Context& context = x.context();
    x.storage->expose();
    x.storage->leave_pool();
    const Memory memory = use(x, context.timeline(), true);
    return nb::make_tuple(context.device.platform_address(memory), memory.offset);
  });
}

}  // namespace anywarp::bindings
