// Devices, streams, events and the memory pool.
#include <nanobind/stl/vector.h>

#include "base/stopwatch.h"
#include "define.h"
#include "program/support/wait_board.h"

namespace anywarp::bindings {
namespace {

struct EventRef {
  Context* context = nullptr;
  std::shared_ptr<Event> event;

  void record(Timeline& timeline) {
    timeline.context.settle();
    context = &timeline.context;
    event = timeline.stream->record();
  }

  [[nodiscard]] std::shared_ptr<Event> recorded() const {
    if (!event) fail(ErrorKind::invalid_argument, "the event has not been recorded");
    return event;
  }
};

void leave(nb::handle /*self*/, const nb::args& /*exception*/) { Context::leave(); }

/// CUDA's name, the field of cudaDeviceProp and the value of each that the device tells.
nb::list read_attributes(const DeviceRef& self) {
  nb::list all;
  const auto add = [&](const char* name, int code, const char* field) {
    if (const auto value = self.context->device.attribute(code)) all.append(nb::make_tuple(name, field, *value));
  };
#define ANYWARP_ATTRIBUTE(name, code, field) add(#name, code, #field);
#include "cudart/headers/anywarp/attributes.def"
#undef ANYWARP_ATTRIBUTE
  return all;
}

void bind_wait_board(nb::module_& module) {
  module.def("_join_board", [](const nb::callable& meet) {
    WaitBoard::shared().join([&] { return meet().is_valid(); });
    // This runs before mpi4py finalises, which is registered earlier.
    [[maybe_unused]] static const int once = Py_AtExit([] { WaitBoard::shared().leave(); });
  });
  module.def("_turn_board", [] { WaitBoard::shared().turn(); });
  module.def("_leave_board", [] { WaitBoard::shared().leave(); });
}

void bind_device(nb::module_& module) {
  nb::class_<DeviceRef> device(module, "Device",
                               "A GPU or the CPU. `with` makes it the calling thread's current device.");
  device
      .def(
          "__init__", [](DeviceRef* self, nb::handle name) { new (self) DeviceRef{&to_context(name)}; },
          "name"_a = nb::none())
      .def("__enter__",
           [](const DeviceRef& self) { return Context::enter(self.context->timeline().shared_from_this()), self; })
      .def("__exit__", leave)
      .def(
          "__eq__", [](const DeviceRef& self, const DeviceRef& other) { return self.context == other.context; },
          nb::is_operator())
      .def("__hash__", [](const DeviceRef& self) { return std::hash<std::string>()(self.context->info.id); })
      .def("__str__", [](const DeviceRef& self) { return self.context->info.id; })
      .def("__repr__", [](const DeviceRef& self) { return fmt::format("Device('{}')", self.context->info.id); })
      .def(
          "use", [](const DeviceRef& self) { Context::choose(self.context->timeline().shared_from_this()); },
          "Makes it the calling thread's current device outside any `with`.")
      .def("_attributes", read_attributes)
      .def_prop_ro(
          "_platform",
          [](const DeviceRef& self) { return self.context->info.id.substr(0, self.context->info.id.find(':')); })
      .def_prop_ro("_default_stream", [](const DeviceRef& self) { return StreamRef{self.context->default_timeline}; })
      .def("synchronize", [](const DeviceRef& self) { self.context->synchronize(); })
      .def(
          "release_memory",
          [](const DeviceRef& self) { self.context->synchronize(), self.context->pool.release_spare(); },
          "Returns the pool's spare memory to the device.");
  const auto limit = [&](const char* name, auto DeviceInfo::* member) {
    device.def_prop_ro(name, [member](const DeviceRef& self) { return self.context->info.*member; });
  };
  limit("id", &DeviceInfo::id);
  limit("name", &DeviceInfo::name);
  limit("total_bytes", &DeviceInfo::memory_bytes);
  limit("max_allocation_bytes", &DeviceInfo::max_allocation_bytes);
  limit("has_float64", &DeviceInfo::has_float64);
  limit("multiprocessors", &DeviceInfo::multiprocessors);
  limit("warp_size", &DeviceInfo::warp_size);
  limit("max_threads_per_block", &DeviceInfo::max_threads_per_block);
  limit("max_shared_bytes", &DeviceInfo::max_shared_bytes_per_block);
  device.def_prop_ro("free_bytes", [](const DeviceRef& self) { return self.context->device.free_bytes(); })
      .def_prop_ro("used_bytes", [](const DeviceRef& self) { return self.context->pool.used_bytes; })
      .def_prop_ro("spare_bytes", [](const DeviceRef& self) { return self.context->pool.spare_bytes; })
      .def_prop_ro("launches", [](const DeviceRef& self) { return self.context->counters.launches; })
      .def_prop_ro("kernels_compiled", [](const DeviceRef& self) { return self.context->counters.kernels; })
      .def_prop_ro("_copy_seconds", [](const DeviceRef& self) { return self.context->counters.copy_seconds.load(); })
      .def("_time_copies",
           [](const DeviceRef& self, bool on) { return std::exchange(self.context->times_copies, on); });
}

void bind_stream(nb::module_& module) {
  nb::class_<StreamRef>(module, "Stream",
                        "Work that runs in order. `with` makes it the calling thread's current stream.")
      .def(
          "__init__",
          [](StreamRef* self, nb::handle device, nb::handle handle) {
            Context& context = to_context(device);
            auto stream =
                handle.is_none() ? context.device.create_stream() : context.device.adopt_stream(to_size(handle));
            new (self) StreamRef{std::make_shared<Timeline>(context, std::move(stream))};
          },
          "device"_a = nb::none(), nb::kw_only(), "handle"_a = nb::none())
      .def(nb::init<const StreamRef&>(), nb::kw_only(), "same_as"_a)
      .def(
          "use", [](const StreamRef& self) { Context::choose(self.timeline); },
          "Makes it the calling thread's current stream outside any `with`.")
      .def("__enter__",
           [](nb::pointer_and_handle<StreamRef> self) { return Context::enter(self.p->timeline), nb::borrow(self.h); })
      .def("__exit__", leave)
      .def(
          "__eq__", [](const StreamRef& self, const StreamRef& other) { return self.timeline == other.timeline; },
          nb::is_operator())
      .def("__hash__", [](const StreamRef& self) { return std::hash<Timeline*>()(self.timeline.get()); })
      .def_prop_ro("device", [](const StreamRef& self) { return DeviceRef{&self.timeline->context}; })
      .def_prop_ro("handle", [](const StreamRef& self) { return self.timeline->stream->handle(); })
      .def("synchronize",
           [](const StreamRef& self) {
             self.timeline->context.settle();
             self.timeline->context.wait([&] { self.timeline->stream->synchronize(); });
           })
      .def("record",
           [](const StreamRef& self) {
             EventRef event;
             event.record(*self.timeline);
             return event;
           })
      .def(
          "wait_event",
          [](const StreamRef& self, const EventRef& event) {
            self.timeline->context.settle();
            self.timeline->stream->wait(event.recorded());
          },
          "event"_a);
}

void bind_event(nb::module_& module) {
  nb::class_<EventRef>(module, "Event", "A point in a stream's work.")
      .def(nb::init<>())
      .def(
          "record",
          [](EventRef& self, nb::handle stream) {
            self.record(nb::isinstance<StreamRef>(stream) ? *nb::cast<StreamRef&>(stream).timeline
                                                          : to_timeline(stream, Context::current()));
          },
          "stream"_a = nb::none())
      .def_prop_ro("_device",
                   [](const EventRef& self) { return self.context ? nb::cast(DeviceRef{self.context}) : nb::none(); })
      .def_prop_ro("done", [](const EventRef& self) { return self.recorded()->done(); })
      .def("synchronize",
           [](const EventRef& self) {
             const auto event = self.recorded();
             self.context->wait([&] { event->synchronize(); });
           })
      .def(
          "seconds_since",
          [](const EventRef& self, const EventRef& start) {
            const auto [first, last] = std::pair(start.recorded(), self.recorded());
            double seconds = 0;
            self.context->wait([&, first, last] { seconds = last->seconds_since(*first); });
            return seconds;
          },
          "start"_a);
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_wait_board(module);
  bind_device(module);
  bind_event(module);
  bind_stream(module);
  module.def(
      "devices",
      [] {
        std::vector<DeviceRef> all;
        for (Device* device : devices()) all.push_back({&Context::of(*device)});
        return all;
      },
      "Every usable device: NVIDIA's, OpenCL's, and last the CPU.");
  module.def(
      "current_stream", [](nb::handle device) { return StreamRef{to_context(device).timeline().shared_from_this()}; },
      "device"_a = nb::none(), "The calling thread's current stream on a device.");
  module.def(
      "synchronize",
      [] {
        for (Context* context : Context::opened()) {
          if (!context->lost || context == &Context::current()) context->synchronize();
        }
      },
      "Evaluates what is pending, and waits for every device in use.");
  module.def("_finish", [] {
    for (Context* context : Context::opened()) {
      if (!context->lost) context->wait([&] { context->device.synchronize(); });
    }
  });
  module.def("_compile_seconds", [] { return compile_seconds().load(); });
}

}  // namespace anywarp::bindings
