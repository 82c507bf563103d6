/// Builds whole programs through the disk cache. Warnings go to standard error, also when nothing had to be compiled.
#pragma once

#include <optional>

#include "program/options.h"
#include "program/toolchain.h"

namespace anywarp {

/// Does what nvcc would: writes objects with `-c`, and otherwise a program.
void build_outputs(Toolchain& toolchain, const BuildOptions& options);

struct BuiltProgram {
  Path path;    ///< In the scratch folder, unless nothing may run there.
  Path cached;  ///< Empty if the cache cannot hold or run it. Another process may evict it at any time.
};

/// Builds a program to run, as relocatable code if it turns out to need that.
BuiltProgram build_program(Toolchain& toolchain, BuildOptions options, const Path& scratch);

/// What compiling one file prints.
std::string compiler_messages(Toolchain& toolchain, const Input& source, const CompileFlags& flags);

/// Throws `invalid_argument` unless `output` can be written without harming a source file.
void check_output_path(const Path& output, const BuildOptions& options, std::string_view what = "-o");

}  // namespace anywarp
