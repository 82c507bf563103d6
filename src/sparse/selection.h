/// Reading and changing parts of a matrix. Indices are in range. A change works in place if the pattern has the entries
/// already, and otherwise gives `matrix` a new pattern and new values.
#pragma once

#include "sparse/matrix.h"

namespace anywarp::sparse {

/// Zero where none is stored. The indices broadcast.
Array entries(const Matrix& matrix, const Array& rows, const Array& columns);
Array diagonal_of(const Matrix& matrix, Size offset = 0);
Matrix select_rows(const Matrix& matrix, const Array& rows);
Matrix select_columns(const Matrix& matrix, const Array& columns);
/// Every `step`th from `first`, `count` of them. The step is positive.
Matrix slice_columns(const Matrix& matrix, Size first, Size count, Size step);

/// The three broadcast. Of two values for one entry, either may be kept.
void set_entries(Matrix& matrix, const Array& rows, const Array& columns, const Array& values);
/// As many as there are `values`, or all if that is one number.
void set_diagonal(Matrix& matrix, const Array& values, Size offset);
/// Zeroes what is stored in whole rows, or whole columns.
void clear_lines(const Matrix& matrix, const Array& lines, bool are_columns);

}  // namespace anywarp::sparse
