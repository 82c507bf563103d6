/// The user's MPI, as its C++ compiler wrapper describes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/options.h"

namespace anywarp::mpi {

constexpr const char* kHowToInstall =
    "install one (`sudo apt install libopenmpi-dev`, or `module load` it), or set ANYWARP_MPICXX to its mpicxx";

/// `-ccbin` if that names one, then `ANYWARP_MPICXX`, then mpicxx on the search path.
std::optional<Path> find_wrapper(const CompileFlags& flags);

/// These add what the wrapper would, after the user's own flags.
void add_flags(const Path& wrapper, CompileFlags& flags);
void add_flags(const Path& wrapper, LinkFlags& flags);

/// Whether the object or library refers to MPI.
bool is_used_by(const Path& object);

/// The source that lets a program give device pointers to MPI.
Input bridge_source();

struct Job {
  std::vector<std::string> command;  ///< The launcher and its options, to which the program is to be added.
  std::map<std::string, std::string> variables;
};

/// For any number of ranks on this machine, which then share its cores out themselves.
Job plan_job(const CompileFlags& flags, int ranks);

}  // namespace anywarp::mpi
