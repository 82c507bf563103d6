#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>

#include "base/fail.h"
#include "workloads.h"

namespace anywarp::benchmark {
namespace {

void check(cl_int status, const char* step) {
  if (status != CL_SUCCESS) fail(ErrorKind::system, "OpenCL: {} gave {}", step, status);
}

}  // namespace

// The process is short-lived, so nothing is released.
Trial opencl_trial(const std::string& source, const Workload& workload) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_int status = CL_SUCCESS;
  check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr), "finding a CPU");
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "making a context");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  const char* text = source.c_str();
  cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
  check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "building");
  cl_kernel kernel = clCreateKernel(program, workload.name.c_str(), &status);
  check(status, "finding the kernel");

  std::vector<Bytes> contents = workload.inputs;
  contents.emplace_back(workload.output_bytes);
  cl_mem buffer = nullptr;
  cl_uint index = 0;
  for (Bytes& bytes : contents) {
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), &status);
    check(status, "allocating");
    check(clSetKernelArg(kernel, index++, sizeof(cl_mem), static_cast<const void*>(&buffer)), "passing a buffer");
  }
  check(clSetKernelArg(kernel, index, sizeof workload.n, &workload.n), "passing n");

  const LaunchShape& shape = workload.shape;
  const std::array<std::size_t, 2> local{shape.block.x, shape.block.y};
  const std::array<std::size_t, 2> global{local[0] * shape.grid.x, local[1] * shape.grid.y};
  return {[=] {
            check(clEnqueueNDRangeKernel(queue, kernel, local[1] > 1 ? 2 : 1, nullptr, global.data(), local.data(), 0,
                                         nullptr, nullptr),
                  "launching");
            check(clFinish(queue), "waiting");
          },
          [=, size = workload.output_bytes] {
            Bytes bytes(size);
            check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr), "reading");
            return bytes;
          }};
}

}  // namespace anywarp::benchmark
