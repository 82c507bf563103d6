#include "sparse/ilu.h"

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/indexing.h"
#include "array/sorting.h"
#include "array/statistics.h"
#include "base/fail.h"
#include "sparse/assembly.h"
#include "sparse/smoothers.h"

namespace anywarp::sparse {
namespace {

/// The rows of one triangle, sorted into levels within which they do not depend on each other.
class Schedule {
 public:
  Schedule(const Pattern& pattern, const Array& diagonals, const Kernels& kernels, bool upper)
      : threads_(kernels.has_groups() ? 512 : 1) {
    Context& context = pattern.context();
    const Size size = pattern.height;
    if (!kernels.has_groups()) {
      // One thread in the rows' own order, which the cache likes, beats several cores that go by levels.
      order_ = upper ? (size - 1) - numbers(context, size, pattern.index()) : numbers(context, size, pattern.index());
      starts_ = numbers(context, 2, pattern.index()) * size;
      runs_ = {{0, 1, 1}};
      return;
    }
    const Array rows = pattern.rows();
    const Array inside = upper ? pattern.columns > rows : pattern.columns < rows;
    const SharedPattern dependants = Assembly(size, size, where(inside, pattern.columns, -1), rows, true).pattern();
    const Array waits =
        upper ? part(pattern.starts, 1, size + 1) - diagonals - 1 : diagonals - part(pattern.starts, 0, size);
    const Array ready = nonzero(equal(waits, 0))[0];
    const Array queue = empty(context, {size}, pattern.index());
    const Array levels = empty(context, {size}, pattern.index());
    assign(part(queue, 0, ready.size()), ready);
    kernels.run("find_levels", 1, threads_,
                {ready.size(), dependants->starts, dependants->columns, Out{waits}, Out{queue}, Out{levels}});
    order_ = astype(argsort(levels, 0, false), pattern.index());
    const Array widths = bincount(levels, {}, 0);
    starts_ = starts_from(widths, pattern.index());

    // A level that one block takes in a few turns is not worth a launch.
    Size level = 0;
    for (const Size width : to_host(widths)) {
      const Size blocks = width <= Size{2} * threads_ ? 1 : std::min(divide_up(width, threads_), kMostBlocks);
      if (blocks > 1 || runs_.empty() || runs_.back().blocks > 1) runs_.push_back({level, level, blocks});
      runs_.back().last = ++level;
    }
  }

  void run(const Kernels& kernels, const char* name, Words matrix, Words words) const {
    for (const Run& one : runs_)
      kernels.run(name, one.blocks, threads_, {one.first, one.last, starts_, order_}, matrix, words);
  }

 private:
  struct Run {
    Size first, last, blocks;
  };

  std::uint32_t threads_;
  Array order_, starts_;
  std::vector<Run> runs_;
};

Array find_diagonals(const Pattern& pattern) {
  const Array own = numbers(pattern.context(), pattern.height, pattern.index());
  Array places = pattern.locate(own, own);
  if (whole(any(places < 0)))
    fail(ErrorKind::linear_algebra, "ilu0: row {} has no diagonal entry, and ILU(0) does not pivot",
         whole(position_of(Op::minimum, places, {}, false)));
  return places;
}

class Ilu final : public Operator {
 public:
  explicit Ilu(Matrix own) : Operator(own.context(), own.height(), own.dtype()), factors_(std::move(own)) {
    run(lower_, "factor", {Out{factors_.values}});
    const Array pivots = at(factors_.values, diagonals_);
    const Array bad = equal(pivots, 0) | equal(array::apply(Op::isfinite, {pivots}), false);
    if (whole(any(bad)))
      fail(ErrorKind::linear_algebra, "ilu0: the pivot of row {} is zero or not finite, and ILU(0) does not pivot",
           whole(position_of(Op::maximum, bad, {}, false)));
  }

 private:
  void run(const Schedule& schedule, const char* name, Words words) const {
    schedule.run(kernels_, name, {factors_.pattern->starts, factors_.pattern->columns, diagonals_}, words);
  }

  void apply_exactly(const Array& x, const Array& y) override {
    run(lower_, "forward", {factors_.values, x, Out{y}});
    run(upper_, "backward", {factors_.values, Out{y}});
  }

  Matrix factors_;
  Array diagonals_ = find_diagonals(*factors_.pattern);
  Kernels kernels_{context, "ilu", factors_.dtype(), factors_.pattern->index()};
  Schedule lower_{*factors_.pattern, diagonals_, kernels_, false},
      upper_{*factors_.pattern, diagonals_, kernels_, true};
};

}  // namespace

std::shared_ptr<Operator> ilu0(const Matrix& matrix) { return std::make_shared<Ilu>(snapshot("ilu0", matrix)); }

}  // namespace anywarp::sparse
