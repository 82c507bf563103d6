// The elementwise functions, as objects with the methods of NumPy's.
#include "array/views.h"
#include "define.h"
#include "keys.h"

namespace anywarp::bindings {
namespace {

struct Ufunc {
  Op op;

  [[nodiscard]] std::string name() const { return std::string(info(op).name); }
};

nb::object call(const Ufunc& self, const nb::args& given, nb::handle out, nb::handle dtype, nb::handle mask) {
  const auto count = static_cast<std::size_t>(info(self.op).operands);
  if (given.size() == count + 1 && out.is_none())
    out = given[count];
  else if (given.size() != count)
    fail(ErrorKind::wrong_type, "{}: takes {} operands, and got {}", self.name(), count, given.size());
  if (PyTuple_Check(out.ptr()) && nb::len(out) == 1) out = nb::borrow<nb::tuple>(out)[0];
  Context* near = device_among(std::array<nb::handle, 3>{given[0], given[count - 1], out});
  Arrays operands;
  for (std::size_t i = 0; i < count; ++i) {
    operands.push_back(to_operand(given[i], near));
    if (!dtype.is_none()) operands.back() = astype(operands.back(), to_dtype(dtype));
  }
  Array result = apply(self.op, std::move(operands));
  if (!mask.is(Py_True)) {
    if (!as_array(out))
      fail(ErrorKind::wrong_type, "{}: where= needs out=, for the elements that it leaves out", self.name());
    result = where(to_array(mask, near), result, *as_array(out));
  }
  return deliver(self.name().c_str(), std::move(result), out);
}

void at(const Ufunc& self, const Array& x, nb::handle key, nb::handle value) {
  if (self.op != Op::add && self.op != Op::subtract)
    fail(ErrorKind::unsupported, "{}.at is not supported; add.at and subtract.at are", self.name());
  const Array amount = to_operand(value, &x.context());
  add_at(x, to_key(key, x),
         self.op == Op::add ? amount : apply(Op::negative, {astype(amount, result_type(std::array{x, amount}))}));
}

}  // namespace

void bind_ufuncs(nb::module_& module) {
  nb::class_<Ufunc>(module, "Ufunc", "An elementwise function.", nb::dynamic_attr())
      .def("__call__", call, "operands"_a, "out"_a = nb::none(), "dtype"_a = nb::none(), "where"_a = true)
      .def("at", at, "x"_a, "key"_a.none(), "value"_a)
      .def("__repr__", [](const Ufunc& self) { return fmt::format("<ufunc '{}'>", self.name()); });
  for (int i = 0; i < kPublicOpCount; ++i) {
    const Ufunc ufunc{static_cast<Op>(i)};
    const nb::object made = nb::cast(ufunc, nb::rv_policy::copy);
    made.attr("__name__") = ufunc.name();
    made.attr("__doc__") = fmt::format(
        "NumPy's `{}` of each element, fused with the operations around it. It takes `out`, `dtype` and `where`.",
        ufunc.name());
    module.attr(ufunc.name().c_str()) = made;
  }
}

}  // namespace anywarp::bindings
