#include "cpu/opencl_c/portable_module.h"

#include "base/fail.h"
#include "base/text.h"
#include "cpu/compiler.h"
#include "cpu/frontend/module_source.h"

namespace anywarp::cpu {
namespace {

class Compiled final : public PortableModule {
 public:
  explicit Compiled(std::string bitcode) : bitcode_(std::move(bitcode)) {}

  [[nodiscard]] std::vector<std::string> symbols() const override {
    std::vector<std::string> all;
    for (const KernelSummary& kernel : summarize_image(bitcode_).kernels) all.push_back(kernel.symbol);
    return all;
  }

  [[nodiscard]] OpenclText print(const std::string& symbol, bool strict) const override {
    std::variant<OpenclText, Refusal> made = compile_to_opencl_c(bitcode_, symbol, strict);
    if (const auto* refusal = std::get_if<Refusal>(&made))
      fail(ErrorKind::unsupported, "{} cannot run on an OpenCL device, since {}", source_name(symbol), refusal->reason);
    return std::get<OpenclText>(std::move(made));
  }

 private:
  std::string bitcode_;
};

}  // namespace

std::unique_ptr<PortableModule> compile_portable(std::string_view source, CompileOptions options) {
  options.defines.emplace_back("AW_OPENCL");
  return std::make_unique<Compiled>(compile_module_source(source, options).bitcode);
}

}  // namespace anywarp::cpu
