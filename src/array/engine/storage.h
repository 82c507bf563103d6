#pragma once

#include <array>
#include <list>
#include <memory>

#include "array/array.h"
#include "array/engine/context.h"
#include "array/operation.h"

namespace anywarp::array {

/// The elements behind arrays: either stored in a block, or pending, as an operation on other arrays whose results lie
/// in C order. That must never be observable, so a storage knows the pending ones that read it.
class Storage : public std::enable_shared_from_this<Storage> {
 public:
  static Array allocate(Context& context, Shape shape, DType dtype);
  /// Memory that is not the pool's, and that others can reach.
  static std::shared_ptr<Storage> adopt(Context& context, Memory memory);
  /// These two take no memory until they are written to or handed out.
  static Array constant(Context* context, Shape shape, DType dtype, const Number& number);
  static Array indices(Context* context, Shape shape);
  /// `inputs` have the result's shape, but for a source.
  static Array record(Context& context, Op op, Shape shape, DType dtype, Arrays inputs);

  Storage(Context* context, Op op, Shape shape, DType dtype);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  [[nodiscard]] bool pending() const { return !block; }
  [[nodiscard]] Size bytes() const { return product(shape) * bytes_of(dtype); }
  [[nodiscard]] bool reads_source(std::size_t input) const {
    return input == 0 && (op == Op::gather || op == Op::search);
  }
  /// How many owners it has besides pending readers.
  [[nodiscard]] long holders() const { return weak_from_this().use_count() - std::ssize(readers_); }

  void evaluate();
  /// Gives a pending storage memory without its value, for a caller that writes all of it.
  void discard_value();
  /// Call before a write. Evaluates what could still show the old elements; of `spared`, one holder does not count.
  void settle_readers(const Storage* spared = nullptr);
  [[nodiscard]] bool has_readers() const { return !readers_.empty(); }
  /// From now on others may read and write the memory at any time.
  void expose();
  /// Its memory will be released, never reused: another library counts its own references to it.
  void leave_pool();
  void unlist();

  Context* const context;  ///< Null for a constant or indices that suit any device.
  Op op;                   ///< `load` once it is stored.
  const DType dtype;
  const Shape shape;
  std::unique_ptr<Block> block;
  Arrays inputs;
  Number number;                       ///< Of a constant.
  std::shared_ptr<Timeline> timeline;  ///< Where it was recorded.
  bool fused = false;                  ///< It has been computed inside another's kernel.

 private:
  struct Reader {
    Storage* storage;
    std::size_t input;
  };

  void drop_inputs();
  void hold(std::unique_ptr<Block> filled);
  int weigh();
  void keep_small();
  Storage* held_reader(const Storage* spared) const;

  std::vector<Reader> readers_;
  std::array<std::size_t, 4> places_{};  ///< Where this is among each input's readers.
  std::optional<std::list<Storage*>::iterator> listed_;
  int weight_ = 0;  ///< At least the number of pending operations in its tree.
  bool exposed_ = false, pooled_ = true;
};

/// Where the first element of `x` is, for work that `timeline` is about to be given. `x` must have been evaluated, and
/// before a write its readers settled.
Memory use(const Array& x, Timeline& timeline, bool writes);

/// Does those two things, and refuses a write to a read-only array.
void prepare(const Array& x, bool writes);

inline std::uintptr_t address_of(const Memory& memory) { return memory.buffer->address() + memory.offset; }

}  // namespace anywarp::array
