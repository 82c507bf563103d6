"""Writes a CUDA program of seeded random kernels that are free of races, so every device must print the same."""

import random

BLOCKS = [
    (32, 1, 1), (64, 1, 1), (100, 1, 1), (7, 1, 1), (33, 1, 1), (16, 4, 1),
    (8, 8, 2), (4, 4, 4), (7, 5, 3), (48, 2, 1), (20, 3, 1), (3, 11, 1), (64, 2, 1),
]  # fmt: skip

PROLOGUE = """#include <cstdio>
typedef unsigned long long wide;
constexpr unsigned kInputs = 8192, kSlots = 8;
__device__ float bounded(float x) { return fminf(fmaxf(x, -1e6f), 1e6f); }
#define PARAMETERS const unsigned* in, const unsigned char* bytes, const float4* quads, wide* out, \\
   unsigned short* shorts, unsigned* totals, unsigned n
#define FINISH out[g] = \\
  (((((w * 31 + a) * 31 + b) * 31 + c) * 31 + h) * 31 + __float_as_uint(f + 0.0f)) * 31 + local[a % 6]
"""

MAIN = """
template <typename Kernel>
void run(Kernel kernel, dim3 block) {
  static unsigned* in = nullptr;
  if (!in) {
    cudaMallocManaged(&in, kInputs * 8);
    for (unsigned i = 0, x = 1; i < kInputs; ++i) {
      in[i] = (x = x * 1664525 + 1013904223) >> i % 23;
      ((float*)in)[kInputs + i] = int(x >> 20) / 64.0f - 32;
    }
  }
  const unsigned threads = 6 * block.x * block.y * block.z, words = threads * kSlots + threads + 8;
  wide* out;
  cudaMallocManaged(&out, words * 8);
  cudaMemset(out, 0, words * 8);
  kernel<<<dim3(3, 2), block>>>(in, (unsigned char*)in, (float4*)(in + kInputs), out,
    (unsigned short*)(out + threads * kSlots), (unsigned*)(out + words - 8), 75);
  const cudaError_t status = cudaDeviceSynchronize();
  wide digest = 0;
  for (unsigned i = 0; i < words; ++i) digest = (digest ^ out[i] ^ digest >> 31) * 1099511628211ULL;
  printf("%016llx %d\\n", digest, status + cudaGetLastError());
  cudaFree(out);
}
"""


class Kernel:
    """`together` says which threads are sure to be at a statement: the "block", a "warp", or "some"."""

    def __init__(self, rng):
        self.rng = rng
        self.block = rng.choice(BLOCKS)
        self.size = self.block[0] * self.block[1] * self.block[2]
        self.uses_warps = rng.random() < 0.5
        self.uses_barriers = rng.random() < 0.5
        self.counters = []
        self.names = 0

    def pick(self, *choices):
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def number(self, limit):
        return self.rng.randrange(1, limit)

    def name(self):
        self.names += 1
        return f"v{self.names}"

    def index(self):
        """An index below 2048, mostly with a pattern that the vectoriser looks for."""
        counter = self.pick("0u", *self.counters)
        return self.pick(
            f"g + {counter}",
            f"g * {self.pick(1, 2)} + {self.number(9)}",
            f"t * {self.pick(2, 3, 4, 5)} + {counter}",
            f"1000 - g + {counter}",
            f"threadIdx.y * n + threadIdx.x + {counter}",
            f"threadIdx.x * 9 + threadIdx.z + {counter}",
            f"threadIdx.y + {counter}",
            f"(g + 1000 + {counter}) & 1023",
            f"(g + {self.number(99)}) % n + g / n * 100",
            f"int(g + {counter}) % 100",
            f"(g + 4294967290u + {counter}) % 2048",
            lambda: f"{self.word(1)} % 2048",
        )

    def word(self, depth=2):
        if depth == 0:
            return self.pick(
                "a",
                "b",
                "c",
                "t",
                "g",
                "n",
                "unsigned(h)",
                "threadIdx.x",
                "threadIdx.y",
                "blockIdx.x",
                f"{self.number(99)}u",
                *self.counters,
            )
        x, y = self.word(depth - 1), self.word(depth - 1)
        return self.pick(
            f"({x} {self.pick('+', '-', '*', '^', '&', '|')} {y})",
            f"({x} {self.pick('+', '-')} {y})",
            f"({x} {self.pick('>>', '<<')} {self.pick(f'{y} % 32', self.number(8))})",
            f"({x} {self.pick('/', '%')} ({y} % 200 + 1))",
            f"unsigned(int({x}) {self.pick('/', '%', '>>')} {self.number(31)})",
            f"unsigned((long long)int({x} - 50) * 7 + wide({y} - 40) >> {self.pick(0, 20, 32)})",
            f"{self.pick('min', 'max', '__umulhi')}({x}, {y})",
            f"unsigned({self.pick('__popc', '__clz')}({x}))",
            f"unsigned(w >> {self.number(40)})",
            "unsigned(int(f))",
            f"local[{self.pick(x, 'n', *self.counters)} % 6]",
            lambda: f"({self.condition('some', depth - 1)} ? {x} : {y})",
            lambda: f"in[{self.index()}]",
            lambda: f"unsigned(bytes[{self.index()}])",
        )

    def real(self):
        return self.pick(
            "f", f"float({self.word(0)} % 1000)", "0.37f", lambda: f"quads[{self.index()}].{self.pick(*'xyzw')}"
        )

    def condition(self, together, depth=1):
        shared = self.pick("blockIdx.x", "blockIdx.y + n", "in[blockIdx.x]")
        if together == "block":
            return f"({shared}) % 3 != {self.number(3)}"
        if together == "warp":
            return f"({shared} + t / 32) % 2"
        return self.pick(
            lambda: f"{self.word(depth)} % {self.number(4) + 1} == 0",
            lambda: f"{self.word(depth)} < {self.word(depth)}",
            f"t < {self.number(self.size + 1)}",
            "threadIdx.y == 0",
            "f > 3",
        )

    def narrow(self, together):
        """What a new branch or loop keeps together."""
        levels = ["block", "warp", "some"]
        return self.pick("some", *levels[levels.index(together) :])

    def assignment(self):
        variable = self.pick("a", "b", "c")
        return self.pick(
            lambda: f"{variable} {self.pick('=', '+=', '^=')} {self.word()};",
            lambda: f"{variable} += {self.word()};",
            lambda: f"w = w * 5 + {self.word()};",
            lambda: f"h += {self.word(1)};",
            lambda: f"f = bounded({self.real()} * {self.real()} {self.pick('+', '-')} {self.real()});",
            lambda: f"f = bounded(sqrt(fabs(double({self.real()}))) / 3 + {self.real()});",
            lambda: f"local[{self.word(1)} % 6] += {self.word(1)};",
            lambda: f"out[all * {self.number(3)} + g] += {self.word(1)};",
            lambda: f"out[all * 3 + g * 3 + {self.number(3)}] ^= {self.word(1)};",
            lambda: f"out[all * 7 - 1 - g] = {self.word(1)};",
            lambda: f"shorts[g] += {self.word(1)};",
            lambda: f"atomicAdd(totals + {self.pick('0', 't % 8')}, {self.word(1)});",
            lambda: f"atomicMax(totals + 8 + {self.pick('n % 8', 'a % 8')}, {self.word(1)});",
        )

    def warp_operation(self):
        mask, source, variable = self.name(), self.name(), self.pick("a", "b", "c")
        pick_source = f"unsigned {source} = {self.word(1)} % 32; if (!({mask} >> {source} & 1)) {source} = t % 32;"
        body = self.pick(
            f"{pick_source} {variable} += __shfl_sync({mask}, {self.word(1)}, {source});",
            f"{pick_source} w ^= __shfl_sync({mask}, w, {source});",
            f"{variable} += __ballot_sync({mask}, {self.condition('some')});",
            f"{variable} += __reduce_add_sync({mask}, {self.word(1)});",
            f"{variable} ^= __match_any_sync({mask}, {self.word(1)} % 4);",
        )
        taking_part = self.name()
        return self.pick(
            f"{variable} += __shfl_up_sync(lanes, {self.word(1)}, {self.number(5)}, {self.pick(8, 32)});",
            f"{{ const unsigned {mask} = lanes; {body} }}",
            f"{{ const bool {taking_part} = {self.condition('some')}; "
            f"const unsigned {mask} = __ballot_sync(lanes, {taking_part}); if ({taking_part}) {{ {body} }} }}",
        )

    def exchange(self):
        return self.pick(
            f"ring[t] = {self.word(1)}; __syncthreads(); a += ring[({self.word(1)}) % {self.size}]; __syncthreads();",
            f"ring[t] = 0; __syncthreads(); atomicAdd(ring + {self.word(1)} % {self.size}, b); "
            "__syncthreads(); c += ring[t];",
            f"b += __syncthreads_count({self.condition('some')});",
        )

    def loop(self, together, depth):
        inner, counter = self.narrow(together), self.name()
        count = {"block": "blockIdx.x + 2", "warp": "t / 32 + 1", "some": self.pick(f"{self.word(1)} % 5", "3")}[inner]
        self.counters.append(counter)
        body = self.statements(inner, depth - 1, in_loop=inner == "some")
        self.counters.pop()
        if inner == "some" and self.rng.random() < 0.25:
            return f"for (unsigned {counter} = t; {counter} < 200; {counter} += {self.size + 40}) {{ {body} }}"
        return (
            f"for (unsigned {counter} = 0, {counter}_end = {count}; "
            f"{counter} < {counter}_end; ++{counter}) {{ {body} }}"
        )

    def tangle(self):
        """A loop with two ways in."""
        label = self.name()
        return (
            f"{{ unsigned k = 0; if ({self.condition('some')}) goto {label}_in; {label}: {self.assignment()} "
            f"{label}_in: if (++k < {self.word(0)} % 4) goto {label}; }}"
        )

    def statement(self, together, depth, in_loop):
        choices = [self.assignment] * 3
        if depth > 0:
            inner = self.narrow(together)

            def part(level=inner):
                return self.statements(level, depth - 1, in_loop)

            choices += [
                lambda: f"if ({self.condition(inner)}) {{ {part()} }}",
                lambda: f"if ({self.condition(inner)}) {{ {part()} }} else {{ {part()} }}",
                lambda: self.loop(together, depth),
                lambda: self.loop(together, depth),
                lambda: self.pick(
                    self.tangle,
                    lambda: (
                        f"switch ({self.word(1)} % 4) {{ case 0: {self.assignment()} "
                        f"case 1: {{ {part('some')} }} break; case 3: {self.assignment()} }}"
                    ),
                ),
            ]
        if in_loop:
            choices.append(
                lambda: f"if ({self.condition('some')}) {{ {self.assignment()} {self.pick('break', 'continue')}; }}"
            )
        if not self.uses_warps and not self.uses_barriers and depth < 3:
            choices.append(lambda: f"if ({self.word(1)} % 7 == 0) {{ FINISH; return; }}")
        if self.uses_warps and together != "some":
            choices += [self.warp_operation] * 2
        if self.uses_barriers and together == "block":
            choices += [self.exchange] * 2
        return self.pick(*choices)

    def statements(self, together, depth, in_loop=False):
        return "\n".join(self.statement(together, depth, in_loop) for _ in range(self.rng.randint(1, 3)))

    def source(self, name):
        body = "\n".join(self.statement("block", 3, False) for _ in range(4))
        return f"""
__global__ void {name}(PARAMETERS) {{
  __shared__ unsigned ring[{self.size}];
  const unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, size = {self.size};
  const unsigned g = (blockIdx.y * gridDim.x + blockIdx.x) * size + t, all = 6 * size;
  const unsigned lanes = t / 32 < size / 32 ? ~0u : (1u << size % 32) - 1;
  unsigned a = in[g], b = t, c = n, local[6] = {{1, 2, g}};
  unsigned char h = 3;
  wide w = g;
  float f = t;
{body}
  FINISH;
}}
"""


def program(seed, count):
    """Return a program that prints one line for each of `count` kernels."""
    kernels = [Kernel(random.Random(seed * 1000 + index)) for index in range(count)]
    launches = "".join(f"  run(k{index}, dim3{kernel.block});\n" for index, kernel in enumerate(kernels))
    bodies = "".join(kernel.source(f"k{index}") for index, kernel in enumerate(kernels))
    return f"{PROLOGUE}{bodies}{MAIN}\nint main() {{\n{launches}}}\n"
