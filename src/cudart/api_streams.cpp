// The runtime API for streams, events and capture.
#include <algorithm>

#include "cpu/check/program.h"
#include "cudart/stream.h"

using namespace anywarp::cudart;
using anywarp::cpu::check::is_checking_program;

namespace {

constexpr int kGreatestPriority = -5;

/// "Not ready" is an answer, and so never the last error.
cudaError_t readiness(const char* name, const std::function<bool()>& ready) {
  bool answer = false;
  const cudaError_t status = call(name, [&] {
    answer = ready();
    if (answer) settle();
  });
  return status == cudaSuccess && !answer ? cudaErrorNotReady : status;
}

anywarp::cpu::Queue::Mark mark_of(const Event& event) {
  require(!event.capture, cudaErrorCapturedEvent, "the event was last recorded in a capture");
  return event.stamp ? event.stamp->mark : anywarp::cpu::Queue::Mark();
}

cudaError_t create_stream(const char* name, cudaStream_t* stream, unsigned flags, int priority) {
  return call(name, [&] {
    require(flags <= cudaStreamNonBlocking, cudaErrorInvalidValue, "the flags are {}", flags);
    out(stream) = StreamHandles::all().add(Stream::create(flags, std::clamp(priority, kGreatestPriority, 0)));
  });
}

cudaAccessPolicyWindow& cache_hint(cudaStream_t stream, cudaStreamAttrID attribute) {
  require(attribute == cudaStreamAttributeAccessPolicyWindow, cudaErrorNotSupported,
          "the CPU device's streams have no attribute number {}", static_cast<int>(attribute));
  return Stream::from(stream)->cache_hint;
}

}  // namespace

Work anywarp::cudart::host_work(cudaHostFn_t function, void* data) {
  require(function != nullptr, cudaErrorInvalidValue, "the function is null");
  return {cudaGraphNodeTypeHost, [=] {
            if (pending_status() == cudaSuccess) run_host_function([&] { function(data); });
          }};
}

void __anywarpUsePerThreadStreams() { use_per_thread_streams(); }

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create_stream(__func__, stream, 0, 0); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create_stream(__func__, stream, flags, 0);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return create_stream(__func__, stream, flags, priority);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, [&] { StreamHandles::all().remove(stream); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call(__func__, [&] { out(flags) = Stream::from(stream)->flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call(__func__, [&] { out(priority) = Stream::from(stream)->priority; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&] {
    if (least) *least = 0;
    if (greatest) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return readiness(__func__, [&] {
    if (is_checking_program()) Stream::from(stream)->synchronize();  // The work is done, and now the host knows.
    return !Stream::from(stream)->busy();
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, [&] { Stream::from(stream)->synchronize(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, cudaErrorInvalidValue, "the flags are {}", flags);
    Stream::from(stream)->wait_for(snapshot(event));
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return call(__func__, [&] {
    require(callback && flags == 0, cudaErrorInvalidValue, "it needs a function, and flags of 0");
    Stream::from(stream)->submit([=] { run_host_function([&] { callback(stream, pending_status(), data); }); },
                                 cudaGraphNodeTypeHost);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call(__func__, [&] { Stream::from(stream)->submit(host_work(function, data)); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call("cudaEventCreate", [&] {
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming), cudaErrorInvalidValue, "the flags are {}",
            flags);
    out(event) = EventHandles::all().add(std::make_shared<Event>(Event{flags}));
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, [&] { EventHandles::all().remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, [&] { Stream::from(stream)->record(*EventHandles::all().get(event)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call(__func__, [&] {
    require(flags == 0, cudaErrorNotSupported, "the CPU device supports no flags");
    Stream::from(stream)->record(*EventHandles::all().get(event));
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return readiness(__func__, [&] {
    if (is_checking_program()) mark_of(snapshot(event)).wait();
    return mark_of(snapshot(event)).reached();
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, [&] {
    mark_of(snapshot(event)).wait();
    settle();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call(__func__, [&] {
    require(snapshot(start).device == snapshot(stop).device, cudaErrorInvalidResourceHandle,
            "the events belong to different devices");
    const auto time_of = [](cudaEvent_t handle) {
      const Event event = snapshot(handle);
      require(!(event.flags & cudaEventDisableTiming), cudaErrorInvalidResourceHandle,
              "an event was made without timing");
      if (!event.stamp) throw Failure(cudaErrorInvalidResourceHandle, "an event was never recorded");
      require(event.stamp->mark.reached(), cudaErrorNotReady, "an event is not done; call cudaEventSynchronize first");
      return *event.stamp->time;
    };
    out(milliseconds) = std::chrono::duration<float, std::milli>(time_of(stop) - time_of(start)).count();
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call(__func__, [&] { Stream::from(stream)->begin_capture(); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call(__func__, [&] {
    out(graph) = nullptr;
    *graph = GraphHandles::all().add(Stream::from(stream)->end_capture());
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call(__func__, [&] { out(status) = Stream::from(stream)->capture_status(); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, const cudaStreamAttrValue* value) {
  return call(__func__, [&] { cache_hint(stream, attribute) = in(value).accessPolicyWindow; });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID attribute, cudaStreamAttrValue* value) {
  return call(__func__, [&] { out(value).accessPolicyWindow = cache_hint(stream, attribute); });
}
