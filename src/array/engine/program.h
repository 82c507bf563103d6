/// A fused expression: typed steps over a space of positions, which is printed as source only if its kernel is new.
#pragma once

#include <array>
#include <initializer_list>
#include <vector>

#include "array/engine/storage.h"

namespace anywarp::array {

/// Which element a position stands for: `offset` plus the position times `strides`.
struct Access {
  Size offset = 0;
  Shape strides;

  friend bool operator==(const Access&, const Access&) = default;
};

struct Step {
  Op op;
  DType dtype;
  /// Earlier steps; for a leaf, its number among the constants or the leaves.
  std::array<std::uint16_t, 4> operands{};
};

/// An `index`, a `load` or a `source`.
struct Leaf {
  Op op;
  DType dtype;
  Storage* storage;
  Access access;
};

struct Program {
  Shape extents;
  std::vector<Step> steps;
  std::vector<Leaf> leaves;
  std::vector<ValueBytes> constants;
  std::vector<int> results;  ///< The step of each root.

  /// Adds a root that gives the offsets of an array with these strides.
  void add_offsets(Shape strides);
  /// Puts the axes in the order of `groups`, drops those of extent 1, and merges neighbours in a group wherever every
  /// leaf allows. Returns the new axes of each group. One axis is kept if none would be.
  std::vector<Shape> arrange(const std::vector<Shape>& groups);
  /// Adds an axis of extent 1, and returns its number.
  Size add_axis();
  /// How far apart the program's reads are along `axis`, for choosing an order.
  [[nodiscard]] Size distance(Size axis) const;
};

/// Fuses `roots`, which have one shape, for `timeline`. First evaluates what is not worth computing inside: values
/// that are read at several shifts, broadcast, wanted for the second time or recorded on another stream. The first
/// root is not, if it is `being_stored`. The program holds until anything else is evaluated.
Program fuse(Timeline& timeline, std::initializer_list<const Array*> roots, bool being_stored = false);

}  // namespace anywarp::array
