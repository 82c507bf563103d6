// kernels.cu in OpenCL C, line for line.

__kernel void vector_add(__global const float* a, __global const float* b, __global float* c, int n) {
  int i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}

__kernel void stencil(__global const float* in, __global float* out, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

#define TILE 16

__kernel void matmul(__global const float* a, __global const float* b, __global float* c, int n) {
  __local float left[TILE][TILE], right[TILE][TILE];
  int tx = get_local_id(0), ty = get_local_id(1);
  int row = get_group_id(1) * TILE + ty, col = get_group_id(0) * TILE + tx;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[ty][tx] = a[row * n + start + tx];
    right[ty][tx] = b[(start + ty) * n + col];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += left[ty][k] * right[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + col] = sum;
}

__kernel void reduction(__global const float* in, __global float* sums, int n) {
  __local float partial[256];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  partial[tid] = i < n ? in[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = get_local_size(0) / 2; step > 0; step >>= 1) {
    if (tid < step) partial[tid] += partial[tid + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (tid == 0) sums[get_group_id(0)] = partial[0];
}

__kernel void histogram(__global const unsigned char* in, __global unsigned* counts, int n) {
  __local unsigned bins[256];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&bins[in[i]], 1u);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&counts[get_local_id(0)], bins[get_local_id(0)]);
}

__kernel void mandelbrot(__global int* out, int n) {
  int px = get_global_id(0);
  int py = get_global_id(1);
  if (px >= n || py >= n) return;
  float cx = -2.0f + 3.0f * px / n, cy = -1.5f + 3.0f * py / n;
  float x = 0, y = 0;
  int steps = 0;
  while (steps < 256 && x * x + y * y <= 4.0f) {
    float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
    ++steps;
  }
  out[py * n + px] = steps;
}

__kernel void nbody(__global const float4* bodies, __global float4* forces, int n) {
  __local float4 tile[256];
  int i = get_global_id(0);
  float4 own = bodies[i], sum = {0, 0, 0, 0};
  for (int start = 0; start < n; start += 256) {
    tile[get_local_id(0)] = bodies[start + get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      float pull = tile[j].w * inverse * inverse * inverse;
      sum.x += dx * pull, sum.y += dy * pull, sum.z += dz * pull;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  forces[i] = sum;
}

__constant float weights[25] = {1, 4, 6, 4, 1, 4, 16, 24, 16, 4, 6, 24, 36, 24, 6, 4, 16, 24, 16, 4, 1, 4, 6, 4, 1};

__kernel void convolution(__global const float* in, __global float* out, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n)
        sum += weights[(dy + 2) * 5 + dx + 2] * in[(y + dy) * n + x + dx];
    }
  }
  out[y * n + x] = sum;
}

__kernel void transpose(__global const float* in, __global float* out, int n) {
  __local float tile[32][33];
  int tx = get_local_id(0), ty = get_local_id(1);
  for (int j = 0; j < 32; j += 8)
    tile[ty + j][tx] = in[(get_group_id(1) * 32 + ty + j) * n + get_group_id(0) * 32 + tx];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int j = 0; j < 32; j += 8)
    out[(get_group_id(0) * 32 + ty + j) * n + get_group_id(1) * 32 + tx] = tile[tx][ty + j];
}

__kernel void scan(__global const unsigned* in, __global unsigned* out, int n) {
  __local unsigned sums[256];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  sums[tid] = i < n ? in[i] : 0;
  for (int step = 1; step < 256; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    unsigned before = tid >= step ? sums[tid - step] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[tid] += before;
  }
  if (i < n) out[i] = sums[tid];
}

__kernel void bitonic(__global const unsigned* in, __global unsigned* out, int n) {
  __local unsigned keys[256];
  int tid = get_local_id(0);
  int i = get_global_id(0);
  keys[tid] = i < n ? in[i] : ~0u;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int size = 2; size <= 256; size *= 2) {
    for (int step = size / 2; step > 0; step /= 2) {
      int other = tid ^ step;
      if (other > tid) {
        unsigned a = keys[tid], b = keys[other];
        if ((a > b) == ((tid & size) == 0)) keys[tid] = b, keys[other] = a;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  if (i < n) out[i] = keys[tid];
}

__kernel void csr_product(__global const int* starts, __global const int* columns, __global const float* values,
                          __global const float* x, __global float* y, int n) {
  int row = get_global_id(0);
  if (row >= n) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

float normal_below(float d) {
  float k = 1 / (1 + 0.2316419f * fabs(d));
  float tail = 0.39894228f * exp(-0.5f * d * d) * k *
               (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
  return d > 0 ? 1 - tail : tail;
}

__kernel void black_scholes(__global const float* prices, __global const float* times, __global float* calls, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float price = 20 + 20 * prices[i], years = 1 + times[i], spread = 0.3f * sqrt(years);
  float d = (log(price / 25) + 0.065f * years) / spread;
  calls[i] = price * normal_below(d) - 25 * exp(-0.02f * years) * normal_below(d - spread);
}

// OpenCL 1.2 has no shuffles.
float across(__local float* lanes, float value, int step) {
  barrier(CLK_LOCAL_MEM_FENCE);
  lanes[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return lanes[get_local_id(0) ^ step];
}

// A warp takes a row of n.
__kernel void softmax(__global const float* in, __global float* out, int n) {
  int lane = get_local_id(0) % 32, start = get_global_id(0) / 32 * n;
  __local float lanes[256];
  float most = -1e30f, sum = 0;
  for (int i = lane; i < n; i += 32) most = fmax(most, in[start + i]);
  for (int step = 16; step > 0; step /= 2) most = fmax(most, across(lanes, most, step));
  for (int i = lane; i < n; i += 32) sum += exp(in[start + i] - most);
  for (int step = 16; step > 0; step /= 2) sum += across(lanes, sum, step);
  for (int i = lane; i < n; i += 32) out[start + i] = exp(in[start + i] - most) / sum;
}

__kernel void grey(__global const unsigned char* rgb, __global unsigned char* out, int n) {
  int x = get_global_id(0);
  int y = get_global_id(1);
  if (x < n && y < n) {
    int i = y * n + x;
    out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  }
}

__kernel void grid_stride(__global const float* a, __global const float* b, __global float* c, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) c[i] = a[i] + b[i];
}

// It is launched with a thousand times as many threads as it has elements.
__kernel void oversized(__global const float* a, __global const float* b, __global float* c, int n) {
  int i = get_global_id(0);
  if (i < n) c[i] = a[i] + b[i];
}
