#include "cpu/lower/maths_library.h"

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

#include <array>

#include "base/installation.h"
#include "base/platform/processor.h"
#include "base/platform/shared_library.h"

namespace anywarp::cpu {
namespace {

using namespace llvm;

constexpr StringLiteral kPrefix = "__aw_maths.";

struct MathsFunction {
  StringLiteral name;
  Intrinsic::ID exact = Intrinsic::not_intrinsic;
  /// SLEEF's accuracy class. With neither this nor `exact`, the C library is called for each lane: SLEEF lacks
  /// those functions, or limits their range.
  const char* sleef = nullptr;
};

constexpr MathsFunction vectorised(StringLiteral name, const char* accuracy = "u10") {
  return {name, Intrinsic::not_intrinsic, accuracy};
}

// clang-format off
constexpr auto kFunctions = std::to_array<MathsFunction>({
  {"sqrt", Intrinsic::sqrt}, {"fabs", Intrinsic::fabs}, {"floor", Intrinsic::floor}, {"ceil", Intrinsic::ceil},
  {"trunc", Intrinsic::trunc}, {"round", Intrinsic::round}, {"rint", Intrinsic::rint}, {"nearbyint", Intrinsic::rint},
  {"fma", Intrinsic::fma}, {"copysign", Intrinsic::copysign},
  {"fmin", Intrinsic::minimumnum}, {"fmax", Intrinsic::maximumnum},
  {"minnum", Intrinsic::minimumnum}, {"maxnum", Intrinsic::maximumnum},
  vectorised("sin"), vectorised("cos"), vectorised("tan"), vectorised("asin"), vectorised("acos"), vectorised("atan"),
  vectorised("atan2"), vectorised("tanh"), vectorised("atanh"), vectorised("exp"), vectorised("exp2"),
  vectorised("exp10"), vectorised("expm1"), vectorised("log"), vectorised("log2"), vectorised("log10"),
  vectorised("pow"), vectorised("cbrt"), vectorised("erf"), vectorised("hypot", "u05"),
  {"sinh"}, {"cosh"}, {"asinh"}, {"acosh"}, {"log1p"}, {"logb"}, {"erfc"}, {"lgamma"}, {"tgamma"}, {"fmod"},
  {"remainder"}, {"fdim"}, {"nextafter"}, {"ldexp"}, {"scalbn"}, {"ilogb"}, {"j0"}, {"j1"}, {"jn"}, {"y0"}, {"y1"},
  {"yn"}, {"lround"}, {"llround"}, {"lrint"}, {"llrint"},
});
// clang-format on

const MathsFunction* find_exactly(StringRef name) {
  const auto* found = find_if(kFunctions, [&](const MathsFunction& function) { return function.name == name; });
  return found == kFunctions.end() ? nullptr : found;
}

/// For a C name, with or without the suffix of its float form.
const MathsFunction* find_function(StringRef name) {
  if (const MathsFunction* found = find_exactly(name)) return found;
  return name.consume_back("f") ? find_exactly(name) : nullptr;
}

const MathsFunction* function_behind(const Function& callee) {
  if (!callee.isDeclaration()) return nullptr;
  StringRef name = callee.getName();
  return name.consume_front("llvm.") ? find_exactly(name.split('.').first) : find_function(name);
}

Value* call_maths(Builder& builder, const MathsFunction& function, Type* result, ArrayRef<Value*> arguments) {
  if (function.exact != Intrinsic::not_intrinsic) return builder.CreateIntrinsic(result, function.exact, arguments);
  const bool single = any_of(arguments, [](const Value* argument) { return argument->getType()->isFloatTy(); });
  return call(builder, kPrefix + function.name + (single ? "f" : ""), result, arguments);
}

}  // namespace

void claim_maths_calls(Module& module) {
  for (Function& function : module) {
    for (Instruction* instruction : all_of_kind(function)) {
      auto* site = dyn_cast<CallInst>(instruction);
      const MathsFunction* maths = instruction->getOpcode() == Instruction::FRem ? find_exactly("fmod")
                                   : site && site->getCalledFunction() ? function_behind(*site->getCalledFunction())
                                                                       : nullptr;
      if (!maths) continue;
      Builder builder(instruction);
      const SmallVector<Value*> arguments(site ? site->args() : instruction->operands());
      replace_and_erase(*instruction, call_maths(builder, *maths, instruction->getType(), arguments));
    }
  }
}

void simplify_maths_calls(Function& function) {
  for (CallInst* site : all_of_kind<CallInst>(function)) {
    if (primitive_of(*site) != Primitive::pure) continue;
    if (!site->getCalledFunction()->getName().starts_with("__aw_maths.pow")) continue;
    if (!PatternMatch::match(site->getArgOperand(1), PatternMatch::m_SpecificFP(2))) continue;
    replace_and_erase(*site, Builder(site).CreateFMul(site->getArgOperand(0), site->getArgOperand(0)));
  }
}

Value* call_vector_maths(Builder& builder, const Function& scalar, ArrayRef<Value*> arguments) {
  StringRef name = scalar.getName();
  const MathsFunction* function = name.consume_front(kPrefix) ? find_function(name) : nullptr;
  if (!function || !function->sleef) return nullptr;
  const unsigned lanes = cast<FixedVectorType>(arguments.front()->getType())->getNumElements();
  const unsigned native = platform::instruction_set().vector_bytes * 8 / scalar.getReturnType()->getScalarSizeInBits();
  SmallVector<Value*> results;
  for (unsigned first = 0; first < lanes; first += native) {
    SmallVector<Value*> parts;
    for (Value* argument : arguments) {
      parts.push_back(builder.CreateShuffleVector(argument, createSequentialMask(first, native, 0)));
    }
    results.push_back(call(builder, scalar.getName() + "." + Twine(native), parts.front()->getType(), parts));
  }
  return results.size() == 1 ? results.front() : concatenateVectors(builder, results);
}

void* find_maths_symbol(StringRef symbol) {
  if (!symbol.consume_front(kPrefix)) return nullptr;
  const auto [name, lanes] = symbol.split('.');
  const MathsFunction* function = find_function(name);
  if (!function) return nullptr;
  if (!function->sleef) return platform::find_system_function(name.str().c_str());
  static const platform::SharedLibrary sleef({installation::library_folder() / ANYWARP_SLEEF_LIBRARY});
  const platform::InstructionSet& isa = platform::instruction_set();
  return sleef.find(fmt::format("Sleef_{}_{}{}{}_{}{}", isa.sleef_prefix, function->name.str(),
                                name == function->name ? "d" : "f", lanes.empty() ? "1" : lanes.str(), function->sleef,
                                lanes.empty() ? isa.sleef_scalar : isa.sleef_vector)
                        .c_str());
}

}  // namespace anywarp::cpu
