// The order of each method's kernels. The mathematics is with those.
#include <algorithm>

#include "array/creation.h"
#include "array/elementwise.h"
#include "array/engine/context.h"
#include "array/views.h"
#include "sparse/krylov/iteration.h"

namespace anywarp::sparse {
namespace {

class Cg final : public Iteration {
 public:
  Cg(Operator& a, Operator* m, const Array& x) : Iteration("cg", a, m, x) {
    if (m && m->diagonal() && m->dtype == x.dtype) diagonal_ = *m->diagonal();
  }

  void step(Size number) override {
    const bool apart = preconditioner && !diagonal_;
    if (apart || number == 0) decide("turn", dot(r, preconditioned(r, q_)));
    sweep("aim", {apart ? q_ : r, diagonal_, Out{x}, Out{p_}});
    const bool last_block_decides = a.context.info.blocks_communicate && !a.team;
    if (const Rows* rows = a.rows(); rows && last_block_decides) {
      sweep(*rows, "multiply_and_measure", p_, {Out{q_}});
    } else {
      decide("measure", multiply_and_dot(p_, q_, p_));
    }
    const Size blocks = sweep("descend", {q_, diagonal_, !apart, last_block_decides, Out{r}});
    if (!last_block_decides) decide("conclude", blocks, {diagonal_.has_value(), !apart});
  }

  void update_solution() override {
    sweep("catch_up", {p_, Out{x}});
    decide("forget_step", 0);
  }

 private:
  void reset() override { assign(p_, 0); }

  OptionalArray diagonal_;
  Array p_ = vector(), q_ = vector();
};

class Bicgstab final : public Iteration {
 public:
  Bicgstab(Operator& a, Operator* m, const Array& x) : Iteration("bicgstab", a, m, x), z_(m ? vector() : r) {}

  void step(Size /*number*/) override {
    sweep("aim", {r, v_, Out{p_}});
    const Array& y = preconditioned(p_, z_);
    decide("measure", multiply_and_dot(y, v_, shadow_));
    sweep("descend", {y, v_, Out{x}, Out{r}});
    decide("weigh", multiply_and_dot(preconditioned(r, z_), t_, r, true));
    decide("judge", sweep("stabilize", {z_, t_, shadow_, Out{x}, Out{r}}));
  }

 private:
  void reset() override {
    assign(shadow_, r);
    assign(p_, 0);
    assign(v_, 0);
  }

  Array z_, shadow_ = vector(), p_ = vector(), v_ = vector(), t_ = vector();
};

class Gmres final : public Iteration {
 public:
  Gmres(Operator& a, Operator* m, const Array& x, Size length)
      : Iteration("gmres", a, m, x, std::max<Size>(2, length)),
        basis_(empty(a.context, {length, a.size}, x.dtype)),
        directions_(m ? empty(a.context, basis_.shape, x.dtype) : basis_),
        triangle_(empty(a.context, {length, length}, wide_type(x.dtype))),
        rotations_(empty(a.context, {length, 3}, triangle_.dtype)),
        parts_(empty(a.context, {length}, triangle_.dtype)) {}

  void step(Size number) override {
    const Array newest = pick(basis_, 0, number);
    const Array direction = pick(directions_, 0, number);
    const Array column = pick(triangle_, 0, number);
    sweep("normalize", {r, Out{newest}});
    a.apply(preconditioned(newest, direction), r);
    Size blocks = 0;
    for (const bool again : {false, true}) {
      decide("collect", sweep("project", {basis_, number + 1, r}), {again, Out{parts_}, Out{column}}, number + 1);
      blocks = sweep("subtract", {basis_, number + 1, parts_, Out{r}});
    }
    decide("rotate", blocks, {epsilon_of(x.dtype), Out{column}, Out{rotations_}});
  }

  void update_solution() override {
    decide("substitute", 0, {triangle_, triangle_.shape[1], Out{rotations_}, Out{parts_}});
    sweep("combine", {directions_, parts_, Out{x}});
  }

 private:
  /// Steps after the last still give their vectors to the operators.
  void reset() override {
    if (!std::exchange(cleared_, true)) assign(basis_, 0);
  }

  Array basis_, directions_, triangle_, rotations_, parts_;
  bool cleared_ = false;
};

class Minres final : public Iteration {
 public:
  Minres(Operator& a, Operator* m, const Array& x) : Iteration("minres", a, m, x) {}

  void step(Size number) override {
    const Size newer = number % 2;
    const Size older = 1 - newer;
    decide("measure", multiply_and_dot(v_, y_, v_));
    Size blocks = sweep("extend", {y_, lanczos_[newer], Out{lanczos_[older]}});
    const Array& z = preconditioned(lanczos_[older], y_);
    if (preconditioner) blocks = dot(lanczos_[older], z);
    decide("rotate", blocks, {epsilon_of(x.dtype)});
    sweep("advance", {number, z, w_[newer], Out{w_[older]}, Out{v_}, Out{x}});
  }

 private:
  void reset() override {
    for (const Array& one : {lanczos_[1], w_[0], w_[1], v_}) assign(one, 0);
    const Array& z = preconditioned(r, y_);
    decide("begin", dot(r, z));
    sweep("normalize", {z, Out{v_}});
  }

  std::array<Array, 2> lanczos_{r, vector()}, w_{vector(), vector()};
  Array v_ = vector(), y_ = vector();
};

}  // namespace

std::unique_ptr<Iteration> make_iteration(Method method, Operator& a, const Array& x, const SolveOptions& options) {
  Operator* m = options.preconditioner;
  if (method == Method::cg) return std::make_unique<Cg>(a, m, x);
  if (method == Method::bicgstab) return std::make_unique<Bicgstab>(a, m, x);
  if (method == Method::minres) return std::make_unique<Minres>(a, m, x);
  return std::make_unique<Gmres>(a, m, x,
                                 std::min({options.restart, a.all_rows(), std::max<Size>(1, options.most_iterations)}));
}

}  // namespace anywarp::sparse
