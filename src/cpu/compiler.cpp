#include "cpu/compiler.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/Linker/Linker.h>

#include <array>
#include <optional>

#include "base/fail.h"
#include "base/text.h"
#include "cpu/check/compile/emitter.h"
#include "cpu/check/compile/instrument.h"
#include "cpu/check/compile/polling.h"
#include "cpu/check/compile/prepare.h"
#include "cpu/lower/alignments.h"
#include "cpu/lower/arithmetic.h"
#include "cpu/lower/host_target.h"
#include "cpu/lower/isolate.h"
#include "cpu/lower/maths_library.h"
#include "cpu/lower/module_layout.h"
#include "cpu/lower/pointer_tags.h"
#include "cpu/opencl_c/narrow.h"
#include "cpu/opencl_c/print.h"
#include "cpu/profile/instrument.h"
#include "cpu/scalar/lower_threads.h"
#include "cpu/scalar/steps.h"
#include "cpu/simd/block_loop.h"
#include "cpu/simd/control_flow.h"
#include "cpu/simd/normalize.h"
#include "cpu/simd/refusals.h"
#include "cpu/simd/split_barriers.h"
#include "cpu/simd/thread_tables.h"

namespace anywarp::cpu {
namespace {

using llvm::Function;
using llvm::LLVMContext;

std::unique_ptr<llvm::Module> parse(std::string_view bitcode, LLVMContext& context) {
  auto module = llvm::parseBitcodeFile(llvm::MemoryBufferRef(bitcode, "device code"), context);
  if (!module) fail(ErrorKind::internal, "the program's device code is damaged: {}", toString(module.takeError()));
  return std::move(*module);
}

void for_each_body(llvm::Module& module, llvm::function_ref<void(Function&)> step) {
  for (Function& function : module) {
    if (!function.isDeclaration()) step(function);
  }
}

/// Tells the optimiser the range of each register, and the block's shape if that is known.
void describe_registers(Function& function, std::optional<Dim3> block) {
  const Dim3 size = block.value_or(Dim3{1024, 1024, 64});
  const std::array extents{size.x, size.y, size.z};
  for (llvm::CallInst* site : all_of_kind<llvm::CallInst>(function)) {
    const auto which = register_read_by(*site);
    if (!which || *which > kLane) continue;
    const unsigned axis = *which % 3;
    const unsigned group = *which - axis;
    const std::uint32_t grid = axis == 0 ? 0x7fffffff : 0xffff;
    const std::uint32_t most = group == kThreadIndex ? extents[axis] - 1
                               : group == kBlockSize ? extents[axis]
                               : group == kLane      ? kWarpSize - 1
                                                     : grid;
    if (most == 0 || (block && group == kBlockSize)) {
      replace_and_erase(*site, llvm::ConstantInt::get(site->getType(), most));
    } else {
      site->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, most + 1)});
    }
  }
}

/// What both engines start from. Nothing before the fusing depends on the engine, and nothing after it changes a
/// rounding. There is no jump threading, which would copy the places where lanes reconverge.
void optimize(llvm::Module& module, std::optional<Dim3> block, const std::string& unrolling = "unroll-marked") {
  // Equal products are not merged yet, as one of them may be marked not to be fused.
  run_passes(module, "function(instsimplify,simplifycfg)");
  for_each_body(module, simplify_maths_calls);
  for_each_body(module, fuse_multiply_adds);
  finish_step(module, "fuse");
  for_each_body(module, [&](Function& function) { describe_registers(function, block); });
  const auto expand_constant_divisions = [](Function& function) {
    expand_divisions(function, Divisions::by_constants);
  };
  run_passes(module, "function(instcombine)");
  for_each_body(module, expand_constant_divisions);
  run_passes(module,
             "function(instcombine,sroa<modify-cfg>,early-cse<memssa>,simplifycfg,loop-mssa(loop-rotate,licm),"
             "simplifycfg," +
                 unrolling + ")");
  for_each_body(module, expand_constant_divisions);
  run_passes(module, "function(instcombine,sroa<modify-cfg>,gvn<no-pre>,instcombine,loop-mssa(licm),adce,simplifycfg)");
  finish_step(module, "optimize");
}

Function& find_kernel(llvm::Module& module, const std::string& symbol) {
  Function* kernel = module.getFunction(symbol);
  if (!kernel) fail(ErrorKind::internal, "the module has no kernel {}", symbol);
  return *kernel;
}

void check_local_memory(const Function& thread, const std::string& kernel) {
  if (const std::size_t bytes = frame_bytes(thread); bytes > kLocalLimit + kBlockAlignment) {
    fail(ErrorKind::launch_limit, "{} needs {} of local memory a thread, and the limit is {}", source_name(kernel),
         format_bytes(bytes), format_bytes(kLocalLimit));
  }
}

/// Returns what the entry, if there is one, needs of the runtime.
KernelFacts finish_for_scalar_engine(llvm::Module& module, const SharedLayout& shared, const Function* entry) {
  std::vector<std::uint32_t> dereferenced;
  for_each_body(module, [&](Function& function) {
    expand_divisions(function, Divisions::all);
    llvm::append_range(dereferenced, strip_pointer_tags(function, &function == entry ? entry->getArg(0) : nullptr));
  });
  KernelFacts facts = lower_threads(module, shared);
  facts.dereferenced = std::move(dereferenced);
  run_passes(module, "function(early-cse,adce)");
  finish_step(module, "scalar");
  return facts;
}

}  // namespace

ModuleSummary summarize_image(std::string_view bitcode) {
  LLVMContext context;
  return summarize(*parse(bitcode, context));
}

std::string link_images(const std::vector<std::string_view>& images) {
  LLVMContext context;
  const auto whole = parse(images.front(), context);
  for (const std::string_view image : llvm::drop_begin(images)) {
    if (llvm::Linker::linkModules(*whole, parse(image, context))) fail(ErrorKind::compile, "device code did not link");
  }
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*whole, stream);
  return bitcode;
}

std::string compile_base(std::string_view bitcode) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  const SharedLayout shared = lay_out_shared_memory(*module, nullptr);
  isolate_base(*module);
  optimize(*module, std::nullopt);
  finish_for_scalar_engine(*module, shared, nullptr);
  return emit_object(*module);
}

CompiledKernel compile_for_scalar_engine(std::string_view bitcode, const std::string& kernel) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  Function& body = find_kernel(*module, kernel);
  const SharedLayout shared = lay_out_shared_memory(*module, &body);
  const Function& thread = isolate_kernel(*module, body);
  optimize(*module, std::nullopt);
  KernelFacts facts = finish_for_scalar_engine(*module, shared, &thread);
  check_local_memory(thread, kernel);
  return {emit_object(*module), std::move(facts)};
}

WatchedKernel compile_for_profiler(std::string_view bitcode, const std::string& kernel) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  Function& body = find_kernel(*module, kernel);
  const SharedLayout shared = lay_out_shared_memory(*module, &body);
  const Function& thread =
      isolate_kernel(*module, body, [](llvm::Module& whole) { for_each_body(whole, restore_alignments); });
  optimize(*module, std::nullopt, "unroll-short");  // As nvcc does.
  align_shared_arrays(*module, shared);
  const std::vector<profile::Site> sites = profile::instrument(*module);
  finish_step(*module, "instrument");
  KernelFacts facts = finish_for_scalar_engine(*module, shared, &thread);
  return {{emit_object(*module), std::move(facts)}, profile::write_sites(sites)};
}

WatchedKernel compile_for_checker(std::string_view bitcode, const std::string& kernel) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  Function& body = find_kernel(*module, kernel);
  const SharedLayout shared = lay_out_shared_memory(*module, &body, check::kVariableGap);
  const Function& thread = isolate_kernel(*module, body, check::prepare);
  check_local_memory(thread, kernel);
  const std::vector<check::Site> sites = check::instrument(*module, shared);
  finish_step(*module, "instrument");
  optimize(*module, std::nullopt);
  for_each_body(*module, check::expand_conditions);
  KernelFacts facts = finish_for_scalar_engine(*module, shared, nullptr);
  run_passes(*module, "function(lower-atomic)");  // One system thread runs it all.
  if (!facts.may_wait) check::drop_polling_state(*module);
  make_steps(*module, facts);
  finish_step(*module, "checked");
  return {{emit_object(*module), std::move(facts)}, check::write_sites(sites)};
}

std::variant<CompiledKernel, Refusal> compile_for_simd_engine(std::string_view bitcode, const std::string& kernel,
                                                              Dim3 block) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  Function& body = find_kernel(*module, kernel);
  const SharedLayout shared = lay_out_shared_memory(*module, &body);
  Function& thread = isolate_kernel(*module, body);
  // Unrolling slows a tiled product down, as each unrolled address would be saved at each barrier.
  optimize(*module, block,
           module->getFunction("__aw_barrier") && !module->getFunction("__aw_barrier")->use_empty() ? "unroll-marked"
                                                                                                    : "unroll-short");

  const Geometry geometry = Geometry::choose(thread, block);
  if (auto refusal = refuse_by_size(thread, geometry)) return *refusal;
  tabulate_thread_values(thread, geometry);
  simplify_memory_accesses(thread, geometry);
  KernelFacts facts;
  facts.dereferenced = strip_pointer_tags(thread, thread.getArg(0));
  normalize_control_flow(thread);
  finish_step(*module, "normalize");
  if (auto refusal = refuse_by_instructions(thread)) return *refusal;

  const Traits traits = Traits::of(thread);
  Function* warp = nullptr;
  {
    const LaneShapes shapes(thread, geometry);
    if (auto refusal = refuse_by_control_flow(shapes)) return *refusal;
    warp = &vectorize(shapes, shared);
  }
  thread.eraseFromParent();
  finish_step(*module, "vectorize");
  run_passes(*module, "function(mem2reg,early-cse,instcombine,simplifycfg,adce)");

  const Pauses pauses = split_at_barriers(*warp);
  finish_step(*module, "split");
  facts.may_wait = pauses.yields;
  const Function& entry = build_block_loop(*warp, geometry, pauses, traits, shared.bytes);
  run_passes(*module,
             "always-inline,globaldce,function(sroa<modify-cfg>,early-cse<memssa>,simplifycfg,instcombine,"
             "loop-mssa(licm),instcombine,adce,simplifycfg)");
  finish_step(*module, "simd");
  facts.frame_bytes = frame_bytes(entry);
  return CompiledKernel{emit_object(*module), std::move(facts)};
}

std::variant<OpenclText, Refusal> compile_to_opencl_c(std::string_view bitcode, const std::string& kernel,
                                                      bool strict) {
  LLVMContext context;
  const auto module = parse(bitcode, context);
  Function& body = find_kernel(*module, kernel);
  const ModuleSummary all = summarize(*module);
  const KernelSummary& summary = *std::ranges::find(all.kernels, kernel, &KernelSummary::symbol);
  opencl_c::freeze_variables(*module);
  Function& thread = isolate_kernel(*module, body);
  std::vector<std::string> failures = opencl_c::number_failures(thread);
  optimize(*module, std::nullopt);
  try {
    expand_divisions(thread, Divisions::all);
    opencl_c::expand_memory_operations(thread);
    run_passes(*module,
               "function(sroa<modify-cfg>,scalarizer<load-store>,lower-switch,early-cse,adce,unreachableblockelim)");
    finish_step(*module, "narrow");
    return opencl_c::print(thread, summary, std::move(failures), strict);
  } catch (const Refusal& refusal) {
    return refusal;
  }
}

}  // namespace anywarp::cpu
