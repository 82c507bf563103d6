// time_kernels RUNTIME FOLDER [KERNEL...]: checks each kernel's result on one runtime, then prints its median time in
// milliseconds. RUNTIME is anywarp, opencl or openmp; FOLDER holds kernels.cu and kernels.cl.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <memory>

#include "base/fail.h"
#include "base/files.h"
#include "workloads.h"

namespace anywarp::benchmark {
namespace {

Trial anywarp_trial(const std::string& source, const Workload& workload) {
  Device& device = open_device("cpu");
  const auto stream = device.create_stream();
  const auto kernel = device.compile(source)->kernel(workload.name);
  std::vector<Argument> arguments;
  for (const Bytes& input : workload.inputs) {
    const Memory memory = device.allocate(input.size());
    stream->upload(memory, input);
    arguments.emplace_back(memory);
  }
  const Memory output = device.allocate(workload.output_bytes);
  stream->fill(output, 0, workload.output_bytes);
  arguments.insert(arguments.end(), {output, workload.n});
  return {[=, shape = workload.shape] {
            stream->launch(kernel, shape, arguments);
            stream->synchronize();
          },
          [=] {
            Bytes bytes(output.buffer->size());
            stream->download(bytes, output);
            return bytes;
          }};
}

Trial openmp_trial(const Workload& workload) {
  const auto output = std::make_shared<Bytes>(workload.output_bytes);
  std::vector<const void*> inputs;
  inputs.reserve(workload.inputs.size());
  for (const Bytes& input : workload.inputs) inputs.push_back(input.data());
  return {[=, loop = workload.loop] { loop(inputs, output->data()); }, [=] { return *output; }};
}

void check_first_run(const Workload& workload, const Trial& trial) {
  const Trial reference = openmp_trial(workload);
  reference.run();
  trial.run();
  const Bytes expected = reference.output();
  const Bytes found = trial.output();
  double wrong = 0;
  for (std::size_t at = 0; at < expected.size(); at += sizeof(float)) {
    float want = 0;
    float got = 0;
    std::memcpy(&want, &expected[at], sizeof want);
    std::memcpy(&got, &found[at], sizeof got);
    const bool same = workload.tolerance > 0 ? std::abs(got - want) <= workload.tolerance * std::abs(want)
                                             : std::memcmp(&expected[at], &found[at], sizeof want) == 0;
    wrong += same ? 0 : 1;
  }
  if (wrong * sizeof(float) > workload.strays * static_cast<double>(expected.size())) {
    fail(ErrorKind::internal, "{}: {} results are wrong", workload.name, wrong);
  }
}

double median_milliseconds(const Trial& trial) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  // OpenMP's threads spin for a while after the reference run, so the first runs are not counted.
  const Clock::time_point warm = Clock::now() + std::chrono::milliseconds(300);
  while (Clock::now() < warm) trial.run();
  for (const Clock::time_point end = Clock::now() + std::chrono::milliseconds(500);
       times.size() < 5 || Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    trial.run();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void run(const std::vector<std::string>& words) {
  if (words.size() < 2)
    fail(ErrorKind::invalid_argument, "usage: time_kernels anywarp|opencl|openmp FOLDER [KERNEL...]");
  const Path folder = words[1];
  for (const Workload& workload : make_workloads()) {
    if (words.size() > 2 && std::ranges::find(words, workload.name) == words.end()) continue;
    const Trial trial = words[0] == "anywarp"  ? anywarp_trial(read_file(folder / "kernels.cu"), workload)
                        : words[0] == "opencl" ? opencl_trial(read_file(folder / "kernels.cl"), workload)
                                               : openmp_trial(workload);
    check_first_run(workload, trial);
    fmt::print("{} {:.3f}\n", workload.name, median_milliseconds(trial));
  }
}

}  // namespace
}  // namespace anywarp::benchmark

int main(int argc, char** argv) {
  try {
    anywarp::benchmark::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
