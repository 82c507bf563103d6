// Prints what a call of the runtime returns.
#pragma once

#include <cstdio>

#define STATUS(...) (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__)), (void)cudaGetLastError())

template <typename T>
T* managed(size_t count) {
  T* memory;
  cudaMallocManaged(&memory, count * sizeof(T));
  memset((void*)memory, 0, count * sizeof(T));
  return memory;
}

/// Waits, and prints the values with three places.
template <typename T>
void print(const char* name, const T* values, int count) {
  cudaDeviceSynchronize();
  printf("%s:", name);
  for (int i = 0; i < count; ++i) printf(" %.10g", rint(double(values[i]) * 1000) / 1000 + 0.0);
  printf("\n");
}
