#include "cudart/status.h"

#include <atomic>
#include <cstdlib>
#include <utility>

#include "base/fail.h"
#include "base/platform/faults.h"
#include "cpu/check/program.h"
#include "cpu/check/session.h"
#include "cpu/profile/session.h"
#include "cpu/runtime/machine.h"
#include "cudart/checking.h"
#include "cudart/profiling.h"
#include "program/support/unseen_errors.h"

namespace anywarp::cudart {
namespace {

thread_local cudaError_t last_error = cudaSuccess;
thread_local bool in_host_function = false;
std::atomic<cudaError_t> lasting_error = cudaSuccess;
std::atomic<bool> device_was_used = false;

UnseenErrors& unseen() {
  static UnseenErrors& errors = *new UnseenErrors;
  return errors;
}

std::pair<const char*, const char*> name_and_text(cudaError_t code) {
  switch (code) {
#define ANYWARP_ERROR(name, number, text) \
  case name:                              \
    return {#name, text};
#include "anywarp/errors.def"
#undef ANYWARP_ERROR
  }
  return {"unrecognized error code", "unrecognized error code"};
}

cudaError_t code_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_argument:
    case ErrorKind::launch_limit:
      return cudaErrorInvalidValue;
    case ErrorKind::out_of_memory:
      return cudaErrorMemoryAllocation;
    case ErrorKind::illegal_address:
      return cudaErrorIllegalAddress;
    case ErrorKind::assertion:
      return cudaErrorAssert;
    case ErrorKind::trap:
      return cudaErrorLaunchFailure;
    case ErrorKind::stack_overflow:
      return cudaErrorIllegalAddress;
    case ErrorKind::unsupported:
      return cudaErrorNotSupported;
    default:
      return cudaErrorUnknown;
  }
}

cudaError_t record(std::string_view what, cudaError_t code, std::string_view detail) {
  const std::string message = fmt::format("{} failed with {}: {}", what, name_and_text(code).first, detail);
  unseen().add(code, message);
  cpu::check::report_api_error(code, message);
  return last_error = code;
}

cudaError_t seen(cudaError_t code) {
  if (code == cudaSuccess) return code;
  unseen().mark_seen(code, code == lasting_error);
  cpu::check::excuse_api_error(code);
  return code;
}

/// Only code that was built for the checker tells whether it uses a call's result.
cudaError_t returned(cudaError_t code) {
  return code != cudaSuccess && __anywarpHostSite && __anywarpHostSite->result_is_used ? seen(code) : code;
}

void take_fault() {
  const std::optional<Error> fault = cpu::Machine::instance().settle();
  if (!fault || lasting_error != cudaSuccess) return;
  const cudaError_t code = fault->kind() == ErrorKind::out_of_memory ? cudaErrorLaunchFailure : code_for(fault->kind());
  if (fault->kind() == ErrorKind::out_of_memory) tell("{}", fault->what());  // Its code would mislead.
  lasting_error = record("a kernel", code, fault->what());
}

[[maybe_unused]] const bool started = [] {
  make_output_live_if_asked();
  start_checking_if_asked();
  start_profiling_if_asked();
  platform::explain_host_faults([] { cpu::check::report_host_fault(__anywarpHostSite); });
  return std::atexit([] { wind_up(cpu::kNoDevice); }) == 0;
}();

}  // namespace

cudaError_t query(std::string_view name, const std::function<void()>& body) {
  cpu::check::host_call() = {name, __anywarpHostSite};
  try {
    require(!in_host_function, cudaErrorNotPermitted, "a stream's callback may not call CUDA");
    const auto profiler = cpu::profile::Session::active();
    const Span span = profiler ? profiler->begin() : Span();
    body();
    const bool is_launch = name == "a launch";
    if (is_launch) unseen().note_progress();
    if (profiler) profiler->add_call(is_launch ? "cudaLaunchKernel" : name, span);
    return cudaSuccess;
  } catch (const Failure& failure) {
    return returned(failure.code == lasting_error ? last_error = failure.code
                                                  : record(name, failure.code, failure.what()));
  } catch (const Error& error) {
    const cudaError_t code = record(name, code_for(error.kind()), error.what());
    // No code says what is wrong with a setting or with anywarp itself, so the message is due even if the code is seen.
    if (code == cudaErrorUnknown || code == cudaErrorNotSupported || error.kind() == ErrorKind::invalid_argument)
      unseen().report();
    return returned(code);
  } catch (const std::bad_alloc&) {
    return returned(record(name, cudaErrorMemoryAllocation, "the host is out of memory"));
  }
}

cudaError_t call(std::string_view name, const std::function<void()>& body) {
  if (lasting_error != cudaSuccess) return returned(last_error = lasting_error);
  return query(name, [&] {
    cpu::Machine::instance();
    device_was_used = true;
    body();
  });
}

void settle() {
  take_fault();
  require(lasting_error == cudaSuccess, lasting_error, "a kernel faulted");
}

cudaError_t pending_status() {
  const std::optional<ErrorKind> kind = cpu::Machine::instance().fault_kind();
  return kind ? code_for(*kind) : lasting_error.load();
}

void wind_up(int device) {
  if (device_was_used && !in_host_function) {
    for (const cpu::Queue::Mark& mark : cpu::Machine::instance().unfinished()) mark.wait();
    take_fault();
  }
  if (!cpu::check::is_checking_program()) unseen().report();
  cpu::check::wind_up_check(lasting_error == cudaSuccess, device);  // After a fault nothing can be freed.
  lasting_error = last_error = cudaSuccess;
  unseen().forget_fault();
}

void run_host_function(const std::function<void()>& function) {
  in_host_function = true;
  function();
  in_host_function = false;
}

}  // namespace anywarp::cudart

using namespace anywarp::cudart;

extern "C" const char* __anywarpTrouble(bool only_faults) {
  if (device_was_used && anywarp::cpu::Machine::instance().fault_kind()) take_fault();
  return unseen().trouble(only_faults);
}

cudaError_t cudaGetLastError() { return seen(std::exchange(last_error, cudaSuccess)); }
cudaError_t cudaPeekAtLastError() { return seen(last_error); }
const char* cudaGetErrorName(cudaError_t code) { return name_and_text(seen(code)).first; }
const char* cudaGetErrorString(cudaError_t code) { return name_and_text(seen(code)).second; }
