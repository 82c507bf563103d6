#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "array/engine/context.h"
#include "module/signature.h"

namespace anywarp::array {

class TypedModule;

struct TypedKernel {
  std::shared_ptr<TypedModule> module;
  std::shared_ptr<Kernel> kernel;
  std::string name;
  Signature signature;
  /// As other libraries' launches are: a pointer takes an address, any view, and elements that have the same bits.
  bool lenient = false;
};

/// A user's module on one device, whose kernels know their signatures and whose variables are arrays.
class TypedModule : public std::enable_shared_from_this<TypedModule> {
 public:
  /// `flags` are nvcc's, as far as they concern device code. This and `kernel` only compile, and touch no array.
  TypedModule(Context& context, std::string source, CompileOptions options, const std::vector<std::string>& flags);

  [[nodiscard]] std::vector<std::string> kernel_names() const;
  /// A template that was not among the names is compiled now, unless that would split the module's variables in two.
  TypedKernel kernel(const std::string& name);
  [[nodiscard]] bool has_variable(const std::string& name) const;
  /// A struct is seen as its bytes.
  Array variable(const std::string& name);

  /// The same source on another device. It is compiled once.
  TypedModule& twin_on(Context& other);
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const CompileOptions& options() const { return options_; }
  [[nodiscard]] Module& compiled() const { return *module_; }

  Context& context;
  std::map<std::string, Array> variables;  ///< Those asked for so far.

 private:
  [[nodiscard]] std::string pointer_type(const std::string& symbol) const;
  [[nodiscard]] bool has_state() const;
  const Signature& signature_of(const std::string& symbol);

  std::string source_;
  CompileOptions options_;
  std::shared_ptr<Module> module_;
  std::shared_ptr<TypedModule> twin_;
  std::mutex mutex_;
  std::map<std::string, Signature> signatures_;  ///< By symbol.
  std::map<std::string, std::pair<std::shared_ptr<Kernel>, Signature>> found_;
};

}  // namespace anywarp::array
