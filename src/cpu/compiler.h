/// From a module's bitcode to machine code. compiler.cpp lists the steps in order. This header needs no LLVM.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "anywarp/device.h"
#include "cpu/abi.h"
#include "device/portable.h"

namespace anywarp::cpu {

struct CompiledKernel {
  std::string object;
  KernelFacts facts;
};

/// Why the SIMD engine leaves a kernel to the scalar engine, or OpenCL C cannot say it: "it calls a recursive
/// function".
struct Refusal {
  std::string reason;
};

ModuleSummary summarize_image(std::string_view bitcode);

/// Joins the images of relocatable files.
std::string link_images(const std::vector<std::string_view>& images);

/// The initial values of variables, and the functions that are called through pointers.
std::string compile_base(std::string_view bitcode);

CompiledKernel compile_for_scalar_engine(std::string_view bitcode, const std::string& kernel);

struct WatchedKernel {
  CompiledKernel kernel;
  std::string sites;  ///< For the watcher's `read_sites`.
};

/// For the scalar engine, with calls of the checker or of the profiler.
WatchedKernel compile_for_checker(std::string_view bitcode, const std::string& kernel);
WatchedKernel compile_for_profiler(std::string_view bitcode, const std::string& kernel);

/// The result holds for this block shape only.
std::variant<CompiledKernel, Refusal> compile_for_simd_engine(std::string_view bitcode, const std::string& kernel,
                                                              Dim3 block);

std::variant<OpenclText, Refusal> compile_to_opencl_c(std::string_view bitcode, const std::string& kernel, bool strict);

}  // namespace anywarp::cpu
