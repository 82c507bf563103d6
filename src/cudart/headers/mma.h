// WMMA. A fragment's elements are dealt to a warp's lanes, and a product fetches the ones that it needs by shuffles.
// Accumulators are dealt as on compute capability 8.0, which some programs rely on. The operands are not.
#pragma once

#include "cuda_fp16.h"

#ifdef __CUDA__
namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

template <typename T>
struct __stored {
  using type = T;
};
template <>
struct __stored<precision::tf32> {
  using type = float;
};

template <typename Use, int M, int N, int K, typename T, typename Layout = void>
struct fragment {
  static constexpr int __rows = __is_same(Use, matrix_b) ? K : M, __columns = __is_same(Use, matrix_a) ? K : N;
  static constexpr int num_elements = __rows * __columns / 32, num_storage_elements = num_elements;
  using element_type = T;
  using storage_element_type = typename __stored<T>::type;
  storage_element_type x[num_elements];

  /// Where this lane's element `i` is in memory. A lane holds neighbours along K of an operand.
  static ANYWARP_DEVICE unsigned __offset(int i, unsigned pitch, bool by_rows) {
    const int lane = __aw::lane(), flat = lane * num_elements + i;
    const int2 at = __is_same(Use, matrix_a)   ? int2{flat / K, flat % K}
                    : __is_same(Use, matrix_b) ? int2{flat % K, flat / K}
                                               : __in_sum(i);
    return by_rows ? at.x * pitch + at.y : at.y * pitch + at.x;
  }

  /// The row and the column.
  static ANYWARP_DEVICE int2 __in_sum(int i) {
    const int group = __aw::lane() / 4, near = __aw::lane() % 4 * 2 + i % 2, tile = i / 2;
    return N == 32 ? int2{near, group + 8 * tile} : int2{group + tile % (M / 8) * 8, near + tile / (M / 8) * 8};
  }
};

ANYWARP_DEVICE float __float_to_tf32(float x) {
  return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffU) : x;
}

template <typename Fragment>
ANYWARP_DEVICE void fill_fragment(Fragment& all, const typename Fragment::storage_element_type& value) {
  for (auto& element : all.x) element = value;
}

template <typename Use, int M, int N, int K, typename T, typename Layout>
ANYWARP_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout>& to, const typename __stored<T>::type* from,
                                     unsigned pitch,
                                     layout_t layout = __is_same(Layout, row_major) ? mem_row_major : mem_col_major) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < to.num_elements; ++i) to.x[i] = from[to.__offset(i, pitch, layout == mem_row_major)];
  __syncwarp();
}

template <int M, int N, int K, typename T>
ANYWARP_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, M, N, K, T>& from, unsigned pitch,
                                      layout_t layout) {
  __syncwarp();
#pragma unroll
  for (int i = 0; i < from.num_elements; ++i) to[from.__offset(i, pitch, layout == mem_row_major)] = from.x[i];
  __syncwarp();
}

template <int M, int N, int K, typename Out, typename In, typename Before, typename LayoutA, typename LayoutB>
ANYWARP_DEVICE void mma_sync(fragment<accumulator, M, N, K, Out>& d, const fragment<matrix_a, M, N, K, In, LayoutA>& a,
                             const fragment<matrix_b, M, N, K, In, LayoutB>& b,
                             const fragment<accumulator, M, N, K, Before>& c, bool finite = false) {
  using Wide =
      decltype(__builtin_choose_expr(__is_same(Out, double), 0.0, __builtin_choose_expr(__is_same(Out, int), 0, 0.0F)));
  constexpr int kOfA = M * K / 32, kOfB = N * K / 32;
  const auto widened = [](typename __stored<In>::type x) -> Wide {
    return __is_same(In, precision::tf32) ? Wide(__uint_as_float(__float_as_uint(float(x)) & ~0x1fffU)) : Wide(x);
  };
  Wide left[kOfA], right[kOfB], sums[M * N / 32];
#pragma unroll
  for (int i = 0; i < kOfA; ++i) left[i] = widened(a.x[i]);
#pragma unroll
  for (int i = 0; i < kOfB; ++i) right[i] = widened(b.x[i]);
#pragma unroll
  for (int i = 0; i < d.num_elements; ++i) sums[i] = Wide(c.x[i]);
#pragma unroll 1
  for (int k = 0; k < K; ++k) {
#pragma unroll
    for (int i = 0; i < d.num_elements; ++i) {
      const int2 at = d.__in_sum(i);
      sums[i] += __aw::shuffle(~0U, left[k % kOfA], (at.x * K + k) / kOfA) *
                 __aw::shuffle(~0U, right[k % kOfB], (at.y * K + k) / kOfB);
    }
  }
  if (finite) __aw_trap("the CPU device does not support mma_sync that saturates");
#pragma unroll
  for (int i = 0; i < d.num_elements; ++i) d.x[i] = Out(sums[i]);
}

}  // namespace wmma
}  // namespace nvcuda
#endif
