#include "array/engine/storage.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "array/engine/store.h"
#include "base/fail.h"

namespace anywarp::array {
namespace {

/// Bounds a kernel's size, and so the number of distinct kernels that a loop makes.
constexpr int kMostOperations = 48;
constexpr Size kLargeBytes = Size{8} << 20;

/// Adds the stored inputs of `node` that nothing but expressions keep alive.
void find_kept(const Storage& node, std::set<const Storage*>& kept) {
  if (!node.pending() && node.holders() == 0) kept.insert(&node);
  for (const Array& input : node.inputs) find_kept(*input.storage, kept);
}

}  // namespace

Storage::Storage(Context* context, Op op, Shape shape, DType dtype)
    : context(context), op(op), dtype(dtype), shape(std::move(shape)) {
  check_shape(this->shape);
  // A single number may yet be narrowed on the host.
  if (context && !context->info.has_float64 && real_of(dtype) == DType::float64 &&
      !(op == Op::constant && this->shape.empty()))
    fail(ErrorKind::unsupported, "{} ({}) has no float64; use float32", context->info.id, context->info.name);
}

Storage::~Storage() {
  unlist();
  drop_inputs();
  if (block && pooled_) context->pool.give_back(std::move(block));
  if (block) context->pool.retire(std::move(block));
}

Array Storage::allocate(Context& context, Shape shape, DType dtype) {
  auto storage = std::make_shared<Storage>(&context, Op::load, shape, dtype);
  storage->block = context.pool.take(product(shape) * bytes_of(dtype), context.timeline());
  return {std::move(storage), std::move(shape), dtype};
}

std::shared_ptr<Storage> Storage::adopt(Context& context, Memory memory) {
  context.pool.release_retired();
  auto storage =
      std::make_shared<Storage>(&context, Op::load, Shape{static_cast<Size>(memory.buffer->size())}, DType::uint8);
  storage->block = std::make_unique<Block>(std::move(memory));
  storage->exposed_ = true;
  storage->pooled_ = false;
  return storage;
}

Array Storage::constant(Context* context, Shape shape, DType dtype, const Number& number) {
  auto storage = std::make_shared<Storage>(context, Op::constant, shape, dtype);
  storage->number = number;
  return {std::move(storage), std::move(shape), dtype};
}

Array Storage::indices(Context* context, Shape shape) {
  auto storage = std::make_shared<Storage>(context, Op::index, shape, DType::int64);
  return {std::move(storage), std::move(shape), DType::int64};
}

Array Storage::record(Context& context, Op op, Shape shape, DType dtype, Arrays inputs) {
  auto node = std::make_shared<Storage>(&context, op, shape, dtype);
  node->timeline = context.timeline().shared_from_this();
  node->inputs = std::move(inputs);
  node->weight_ = 1;
  bool at_once = false;
  for (std::size_t i = 0; i < node->inputs.size(); ++i) {
    Storage& input = *node->inputs[i].storage;
    node->places_[i] = input.readers_.size();
    input.readers_.push_back({node.get(), i});
    node->weight_ += input.weight_;
    at_once |= input.exposed_;
  }
  node->keep_small();
  if (at_once) {
    node->evaluate();
  } else if (std::cmp_less_equal(product(shape) * bytes_of(dtype), context.info.memory_bytes)) {
    node->listed_ = context.pending.insert(context.pending.end(), node.get());
  }
  return {std::move(node), std::move(shape), dtype};
}

int Storage::weigh() {
  weight_ = inputs.empty() ? 0 : 1;
  for (const Array& input : inputs) weight_ += input.storage->weigh();
  return weight_;
}

void Storage::keep_small() {
  const auto evaluate_heaviest = [&] {
    std::ranges::max(inputs, {}, [](const Array& input) { return input.storage->weight_; }).storage->evaluate();
  };
  while (weight_ > kMostOperations && weigh() > kMostOperations) evaluate_heaviest();
  if (weight_ < 3 || product(shape) * bytes_of(dtype) < kLargeBytes) return;
  std::set<const Storage*> kept;
  find_kept(*this, kept);
  std::size_t bytes = 0;
  for (const Storage* storage : kept) bytes += storage->block->memory.buffer->size();
  if (kept.size() > 2 && bytes > context->info.memory_bytes / 16 && weigh() > 1) evaluate_heaviest();
}

void Storage::unlist() {
  if (listed_) context->pending.erase(*listed_);
  listed_.reset();
}

void Storage::drop_inputs() {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    std::vector<Reader>& readers = inputs[i].storage->readers_;
    const Reader moved = readers[places_[i]] = readers.back();
    moved.storage->places_[moved.input] = places_[i];
    readers.pop_back();
  }
  inputs.clear();
}

void Storage::hold(std::unique_ptr<Block> filled) {
  block = std::move(filled);
  op = Op::load;
  weight_ = 0;
  timeline.reset();
  unlist();
  drop_inputs();
}

void Storage::evaluate() {
  if (!pending()) return;
  const Array whole(shared_from_this(), shape, dtype);
  const Array result = allocate(*context, shape, dtype);
  store(timeline ? *timeline : context->timeline(), result, whole);
  hold(std::move(result.storage->block));
}

void Storage::discard_value() {
  if (pending()) hold(context->pool.take(product(shape) * bytes_of(dtype), context->timeline()));
}

Storage* Storage::held_reader(const Storage* spared) const {
  for (const Reader& reader : std::views::reverse(readers_)) {
    if (reader.storage->holders() > (reader.storage == spared ? 1 : 0)) return reader.storage;
    if (Storage* found = reader.storage->held_reader(spared)) return found;
  }
  return nullptr;
}

void Storage::settle_readers(const Storage* spared) {
  while (Storage* reader = held_reader(spared)) reader->evaluate();
}

void Storage::leave_pool() {
  if (std::exchange(pooled_, false)) context->pool.used_bytes -= block->memory.buffer->size();
}

void Storage::expose() {
  evaluate();
  settle_readers();
  exposed_ = true;
}

Memory use(const Array& x, Timeline& timeline, bool writes) {
  x.storage->block->use(timeline, x.byte_range(), writes);
  return x.storage->block->memory + (x.size() == 0 ? 0 : x.offset * bytes_of(x.dtype));
}

void prepare(const Array& x, bool writes) {
  if (writes && x.read_only) fail(ErrorKind::invalid_argument, "the array is read-only; write to a copy of it");
  x.storage->evaluate();
  if (writes) x.storage->settle_readers();
}

}  // namespace anywarp::array
