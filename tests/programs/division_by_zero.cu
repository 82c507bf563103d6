// A GPU does not trap on integer division. Wrong on purpose: not for the checker.
#include <climits>
#include <cstdio>

__global__ void divide(int n, int zero, int least, int minus_one) {
  printf("%d %d %d %d\n", n / zero, -n / zero, n % zero, -n % zero);
  printf("%x %x\n", unsigned(n) / unsigned(zero), unsigned(n) % unsigned(zero));
  printf("%d %d\n", least / minus_one, least % minus_one);
  const long long wide = 1LL * n << 40;
  printf("%llx %llx %llx\n", wide / zero, wide % zero, (unsigned long long)wide / (unsigned long long)zero);
}

int main() {
  divide<<<1, 1>>>(7, 0, INT_MIN, -1);
  cudaDeviceSynchronize();
}
