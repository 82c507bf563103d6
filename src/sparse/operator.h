#pragma once

#include <functional>

#include "sparse/product.h"

namespace anywarp::sparse {

/// The processes over which the rows of a system are spread. All make the same calls, and get the same answers.
struct Team {
  Size rows;
  /// Replaces each number by its sum, or its largest value, over the team.
  std::function<void(std::span<double> numbers, bool largest)> reduce;
};

/// A square linear map, which a solver takes as its matrix or its preconditioner.
class Operator {
 public:
  /// One with no `dtype` takes vectors of any.
  Operator(Context& context, Size size, OptionalDType dtype) : context(context), size(size), dtype(dtype) {}
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  virtual ~Operator() = default;

  /// y = A x, for two contiguous vectors of one inexact type, which is complex if this is.
  void apply(const Array& x, const Array& y);
  /// For a vector of any type and strides.
  Array operator()(const Array& x);

  /// What a solver can fuse with its own steps, if this is a matrix or a diagonal one.
  [[nodiscard]] virtual const Rows* rows() const { return nullptr; }
  [[nodiscard]] virtual const Array* diagonal() const { return nullptr; }

  /// Over the team, if there is one.
  [[nodiscard]] Size all_rows() const { return team ? team->rows : size; }
  [[nodiscard]] double sum_of(double own) const;
  [[nodiscard]] double largest_of(double own) const;
  /// The Euclidean norm, with no overflow or underflow in float32.
  [[nodiscard]] double norm_of(const Array& x) const;

  Context& context;
  std::optional<Team> team;
  const Size size;  ///< This process's rows.
  const OptionalDType dtype;

 private:
  /// The vectors have this operator's type.
  virtual void apply_exactly(const Array& x, const Array& y) = 0;
};

class MatrixOperator final : public Operator {
 public:
  /// Converts the matrix to `dtype`.
  MatrixOperator(const Matrix& matrix, DType dtype);
  [[nodiscard]] const Rows* rows() const override { return &rows_; }

 private:
  void apply_exactly(const Array& x, const Array& y) override { rows_.multiply(x, y); }

  Rows rows_;
};

/// The type in which systems of `dtype` are solved.
DType solving_type(DType dtype);

/// Throws unless `x` is a vector that `of` can take.
void check_vector(std::string_view name, const Array& x, const Operator& of);

}  // namespace anywarp::sparse
