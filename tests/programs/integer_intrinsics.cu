// Integer operations and intrinsics, to the bit.
#include "digest.cuh"

int main() {
  SHOW(b ? a / b : 0);
  SHOW(b ? a % b : 0);
  SHOW(j && j != -1 ? i / j : 0);
  SHOW(j && j != -1 ? i % j : 0);
  SHOW(n && n != -1 ? m / n : 0);
  SHOW(q ? p % q : 0);
  SHOW(a << b);
  SHOW(a >> b);
  SHOW(i >> b);
  SHOW(p << b);
  SHOW(m >> b);
  SHOW(__popcll(p) + 100 * __clzll(n) + 10000 * __ffsll(m));
  SHOW(__brevll(p));
  SHOW(__mul24(i, j));
  SHOW(__umul24(a, b));
  SHOW(__mulhi(i, j));
  SHOW(__mul64hi(m, n));
  SHOW(__umul64hi(p, q));
  SHOW(__hadd(i, j) ^ __rhadd(j, int(c)));
  SHOW(__uhadd(a, b) ^ __urhadd(b, c));
  SHOW(__sad(i, j, c) ^ __usad(a, b, c) << 1);
  SHOW(__byte_perm(a, b, c));
  SHOW(__funnelshift_l(a, c, b) + 3 * __funnelshift_r(a, c, b));
  SHOW(__funnelshift_lc(a, c, b) + 3 * __funnelshift_rc(a, c, b));
  SHOW(__dp4a(i, j, 7));
  SHOW(__dp4a(a, b, c));
  SHOW(__fns(a, b % 32, int(c % 9) - 4));
  SHOW(__vadd4(a, b) ^ __vsub2(a, c));
  SHOW(__vaddss4(a, b) ^ __vsubus2(a, c));
  SHOW(__vaddus4(a, b) ^ __vsubss2(a, c));
  SHOW(__vmins4(a, b) ^ __vmaxu2(a, c));
  SHOW(__vabsdiffs4(a, b) ^ __vavgu2(a, c));
  SHOW(__vcmplts4(a, b) ^ __vcmpgeu2(a, c));
  SHOW(min(a, j) + max(i, j) + llmin(m, n) + ullmax(p, q));
}
