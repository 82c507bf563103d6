#include "sparse/cudss.h"

#include <cmath>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/nvidia/library.h"
#include "array/random.h"
#include "array/statistics.h"
#include "array/transfer.h"
#include "sparse/smoothers.h"

namespace anywarp::sparse {
namespace {

using nvidia::pointer;

// The values of the library's enumerations.
constexpr int kAnalysis = 0x3, kFactorization = 0x4, kSolve = 0x3f0;
constexpr int kOrderingSetting = 0, kMatchingSetting = 3, kRefinementSetting = 5;
constexpr int kMinimumDegree = 3, kAutomaticMatching = 6;
constexpr int kReplacedPivots = 2;
constexpr int kInt32 = 10, kInt64 = 24;

nvidia::Api& api() {
  static nvidia::Api& loaded = []() -> nvidia::Api& {
    // It needs these two, which may lie where the loader does not look.
    static const nvidia::Api& blas = *new nvidia::Api("cublas", 0);
    static const nvidia::Api& compiler = *new nvidia::Api("nvrtc", 0);
    std::ignore = std::tie(blas, compiler);
    return *new nvidia::Api(nvidia::Api::by_version("cudss", 1, "pip install nvidia-cudss-cu13, or -cu12"));
  }();
  return loaded;
}

/// One of the library's objects.
using Handle = std::unique_ptr<void, std::function<void(void*)>>;

class Factors final : public Operator {
 public:
  explicit Factors(Matrix own) : Operator(own.context(), own.height(), own.dtype()), a_(std::move(own)) {
    library_ = make("cudssDestroy", "cudssCreate");
    settings_ = make("cudssConfigDestroy", "cudssConfigCreate");
    void* data = nullptr;
    api().call(context, "cudssDataCreate", library_.get(), &data);
    data_ = Handle(data, [this](void* made) { destroy("cudssDataDestroy", library_.get(), made); });
    // Nested dissection, the default, takes longer to find than it saves on a small matrix.
    const int ordering = size <= 100000 ? kMinimumDegree : 0;
    for (const auto& [setting, value] :
         {std::pair(kMatchingSetting, kAutomaticMatching), {kRefinementSetting, 2}, {kOrderingSetting, ordering}})
      api().call(context, "cudssConfigSet", settings_.get(), setting, &value, sizeof value);
    const Pattern& pattern = *a_.pattern;
    const int index = pattern.index() == DType::int32 ? kInt32 : kInt64;
    const int value = nvidia::type_code(a_.dtype());
    matrix_ =
        make("cudssMatrixDestroy", "cudssMatrixCreateCsr", size, size, pattern.size(), pointer(pattern.starts, false),
             nullptr, pointer(pattern.columns, false), pointer(a_.values, false), index, index, value, 0, 0, 0);
    given_ = make("cudssMatrixDestroy", "cudssMatrixCreateDn", size, Size{1}, size, pointer(b_, true), value, 0);
    solved_ = make("cudssMatrixDestroy", "cudssMatrixCreateDn", size, Size{1}, size, pointer(x_, true), value, 0);
    execute(kAnalysis);
    execute(kFactorization);
    check_accuracy();
  }
  Factors(const Factors&) = delete;
  Factors& operator=(const Factors&) = delete;

  ~Factors() override {
    try {
      context.device.synchronize();  // The library frees memory that queued solves use.
    } catch (const Error&) {
      context.lost = true;
    }
  }

 private:
  template <typename... Arguments>
  void destroy(const char* name, Arguments... arguments) noexcept {
    try {
      api().call(context, name, arguments...);
    } catch (const std::exception&) {
      context.lost = true;
    }
  }

  template <typename... Arguments>
  Handle make(const char* destroyer, const char* creator, Arguments... arguments) {
    void* made = nullptr;
    api().call(context, creator, &made, arguments...);
    return {made, [this, destroyer](void* own) { destroy(destroyer, own); }};
  }

  void execute(int phase) {
    pointer(x_, true);  // Orders this stream after any other that has solved.
    api().call(context, "cudssSetStream", library_.get(), nvidia::current_stream(context));
    api().call(context, "cudssExecute", library_.get(), phase, settings_.get(), data_.get(), matrix_.get(),
               solved_.get(), given_.get());
  }

  void apply_exactly(const Array& x, const Array& y) override {
    assign(b_, x);
    execute(kSolve);
    assign(y, x_);
  }

  /// Solves for a random vector, and judges each row's residual by the size of its terms.
  void check_accuracy() {
    const Array b = astype(Generator(1).uniform(context, {size}, DType::float32) + 0.5, a_.dtype());
    const Array x = (*this)(b);
    const Array terms = multiply(a_.with(abs(a_.values)), abs(x)) + abs(b);
    const double error = item(max(abs(b - multiply(a_, x)) / terms)).value.real();
    std::int64_t replaced = 0;
    std::size_t written = 0;
    api().call(context, "cudssDataGet", library_.get(), data_.get(), kReplacedPivots, &replaced,
               static_cast<std::size_t>(bytes_of(a_.pattern->index())), &written);
    if (replaced != 0 || !(error < 1000 * epsilon_of(a_.dtype())))
      fail(ErrorKind::linear_algebra, "cuDSS replaced {} tiny pivots, and left a backward error of {:.1e}", replaced,
           error);
  }

  Matrix a_;
  Array b_ = full(context, {size}, 0, a_.dtype()), x_ = full(context, {size}, 0, a_.dtype());
  Handle library_, settings_, data_, matrix_, given_, solved_;
};

}  // namespace

std::shared_ptr<Operator> factorize_with_cudss(const Matrix& matrix) {
  if (matrix.context().info.platform != Platform::cuda) fail(ErrorKind::unavailable, "cuDSS needs an NVIDIA GPU");
  api();
  return std::make_shared<Factors>(snapshot("splu", matrix));
}

}  // namespace anywarp::sparse
