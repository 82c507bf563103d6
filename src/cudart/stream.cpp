#include "cudart/stream.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "cpu/runtime/machine.h"

namespace anywarp::cudart {

struct Capture {
  std::shared_ptr<Graph> graph;
  std::vector<std::shared_ptr<Stream>> streams;  ///< The first began it.
  bool invalid = false;
};

namespace {

struct Shared {
  /// Guards the members of every stream, event and capture. It is never held while waiting.
  std::mutex mutex;
  std::vector<std::shared_ptr<Capture>> captures;
  /// Queues, not streams: the legacy stream also comes after the work of a stream that has been destroyed.
  std::array<std::vector<std::weak_ptr<cpu::Queue>>, cpu::kMostDevices> blocking_queues;
  std::vector<std::shared_ptr<Stream>> legacy;

  Shared() {
    for (int device = 0; device < cpu::Machine::instance().device_count; ++device)
      legacy.push_back(std::make_shared<Stream>(device, cudaStreamDefault, 0));
  }
};

Shared& shared() {
  static Shared& state = *new Shared;
  return state;
}

std::atomic<bool> per_thread_by_default = false;

[[noreturn]] void spoil(Capture& capture, cudaError_t code, const std::string& detail) {
  capture.invalid = true;
  throw Failure(code, detail);
}

}  // namespace

Stream::Stream(int device, unsigned flags, int priority)
    : device(device), flags(flags), priority(priority), queue_(cpu::Machine::instance().make_queue(device)) {}

std::shared_ptr<Stream> Stream::legacy_of(int device) { return shared().legacy.at(device); }

std::shared_ptr<Stream> Stream::create(unsigned flags, int priority) {
  auto stream = std::make_shared<Stream>(current_device(), flags, priority);
  if (flags & cudaStreamNonBlocking) return stream;
  const std::scoped_lock lock(shared().mutex);
  auto& queues = shared().blocking_queues.at(stream->device);
  std::erase_if(queues, [](const auto& queue) { return queue.expired(); });
  queues.push_back(stream->queue_);
  return stream;
}

std::shared_ptr<Stream> Stream::from(cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (!handle && per_thread_by_default)) {
    // Leaked, as static destructors run after the main thread's own objects have gone.
    thread_local auto& owned = *new std::map<int, std::shared_ptr<Stream>>;
    std::shared_ptr<Stream>& own = owned[current_device()];
    if (!own) own = create(cudaStreamDefault, 0);
    return own;
  }
  return !handle || handle == cudaStreamLegacy ? legacy_of(current_device()) : StreamHandles::all().get(handle);
}

std::vector<cpu::Queue::Mark> Stream::implicit_dependencies() {
  if (flags & cudaStreamNonBlocking) return {};
  if (const auto& legacy = shared().legacy[device]; this != legacy.get()) return {legacy->queue_->end()};
  for (const std::shared_ptr<Capture>& capture : shared().captures) {
    if (std::ranges::all_of(capture->streams, [&](const auto& stream) {
          return stream->device != device || stream->flags & cudaStreamNonBlocking;
        }))
      continue;
    spoil(*capture, cudaErrorStreamCaptureImplicit, "the default stream was used while a blocking stream is capturing");
  }
  std::vector<cpu::Queue::Mark> marks;
  for (const std::weak_ptr<cpu::Queue>& known : shared().blocking_queues.at(device)) {
    if (const auto queue = known.lock(); queue && !queue->end().reached()) marks.push_back(queue->end());
  }
  return marks;
}

void Stream::check_capture() const {
  require(!capture_->invalid, cudaErrorStreamCaptureInvalidated, "an earlier error has spoilt the capture");
}

void Stream::submit(Work work) {
  std::unique_lock lock(shared().mutex);
  if (capture_) {
    check_capture();
    point_ = {&capture_->graph->add(std::move(work), point_)};
    return;
  }
  const std::vector<cpu::Queue::Mark> earlier = implicit_dependencies();
  lock.unlock();
  for (const cpu::Queue::Mark& mark : earlier) queue_->wait_for(mark);
  queue_->submit(std::move(work.task));
}

void Stream::record(Event& event) {
  std::unique_lock lock(shared().mutex);
  require(event.device == device, cudaErrorInvalidResourceHandle,
          "the event was made on device {}, and the stream is on device {}", event.device, device);
  if (capture_) {
    check_capture();
    event = {event.flags, device, std::nullopt, capture_, point_};
    return;
  }
  const std::vector<cpu::Queue::Mark> earlier = implicit_dependencies();
  lock.unlock();
  for (const cpu::Queue::Mark& mark : earlier) queue_->wait_for(mark);
  const cpu::Queue::Stamp stamp = queue_->stamp();
  lock.lock();
  event = {event.flags, device, stamp, nullptr, {}};
}

void Stream::wait_for(const Event& event) {
  std::unique_lock lock(shared().mutex);
  if (event.capture) {
    require(!event.capture->streams.empty(), cudaErrorInvalidValue,
            "the event was recorded in a capture that has ended");
    if (capture_ && capture_ != event.capture)
      spoil(*capture_, cudaErrorStreamCaptureMerge, "the event belongs to another capture");
    if (this == legacy_of(device).get())
      spoil(*event.capture, cudaErrorStreamCaptureImplicit, "the default stream cannot join a capture");
    if (!capture_) event.capture->streams.push_back(shared_from_this());
    capture_ = event.capture;
    for (Node* node : event.point) {
      if (std::ranges::count(point_, node) == 0) point_.push_back(node);
    }
  } else if (event.stamp) {
    if (capture_) spoil(*capture_, cudaErrorStreamCaptureIsolation, "the event was recorded outside the capture");
    lock.unlock();
    queue_->wait_for(event.stamp->mark);
  }
}

std::vector<cpu::Queue::Mark> Stream::outstanding() {
  const std::scoped_lock lock(shared().mutex);
  if (capture_) spoil(*capture_, cudaErrorStreamCaptureUnsupported, "a capturing stream cannot be waited for");
  std::vector<cpu::Queue::Mark> marks = implicit_dependencies();
  marks.push_back(queue_->end());
  return marks;
}

bool Stream::busy() { return !std::ranges::all_of(outstanding(), &cpu::Queue::Mark::reached); }

void Stream::synchronize() {
  std::ranges::for_each(outstanding(), &cpu::Queue::Mark::wait);
  settle();
}

void Stream::begin_capture() {
  const std::scoped_lock lock(shared().mutex);
  require(this != legacy_of(device).get(), cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
  require(!capture_, cudaErrorIllegalState, "the stream is capturing already");
  capture_ = std::make_shared<Capture>(Capture{std::make_shared<Graph>(), {shared_from_this()}});
  shared().captures.push_back(capture_);
}

std::shared_ptr<Graph> Stream::end_capture() {
  const std::scoped_lock lock(shared().mutex);
  require(capture_ != nullptr, cudaErrorIllegalState, "the stream is not capturing");
  const std::shared_ptr<Capture> capture = capture_;
  if (capture->streams.front().get() != this)
    spoil(*capture, cudaErrorStreamCaptureUnmatched, "another stream began the capture");
  std::set<const Node*> awaited(point_.begin(), point_.end());
  for (const auto& node : capture->graph->nodes) awaited.insert(node->after.begin(), node->after.end());
  const bool joined = awaited.size() == capture->graph->nodes.size();
  for (const std::shared_ptr<Stream>& stream : std::exchange(capture->streams, {})) {
    stream->capture_.reset();
    stream->point_.clear();
  }
  std::erase(shared().captures, capture);
  require(!capture->invalid, cudaErrorStreamCaptureInvalidated, "an earlier error has spoilt the capture");
  require(joined, cudaErrorStreamCaptureUnjoined, "the first stream has not waited for all work of the others");
  return std::move(capture->graph);
}

cudaStreamCaptureStatus Stream::capture_status() const {
  const std::scoped_lock lock(shared().mutex);
  if (!capture_) return cudaStreamCaptureStatusNone;
  return capture_->invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

Event snapshot(cudaEvent_t handle) { return snapshot(*EventHandles::all().get(handle)); }

Event snapshot(const Event& event) {
  const std::scoped_lock lock(shared().mutex);
  return event;
}

void synchronize_device(int device) {
  {
    const std::scoped_lock lock(shared().mutex);
    if (!shared().captures.empty()) {
      spoil(*shared().captures.front(), cudaErrorStreamCaptureUnsupported,
            "the device cannot be waited for during a capture");
    }
  }
  std::ranges::for_each(cpu::Machine::instance().unfinished(device), &cpu::Queue::Mark::wait);
  settle();
}

void use_per_thread_streams() { per_thread_by_default = true; }

}  // namespace anywarp::cudart
