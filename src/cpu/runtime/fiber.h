#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

namespace anywarp::cpu {

/// A function that can be suspended. It uses Boost.Context's lowest layer, since its `fiber` unwinds the stack when it
/// is destroyed, and generated code cannot be unwound.
class Fiber {
 public:
  /// `body` must end by suspending. Whatever was on the stack before is dropped.
  template <void (*Body)()>
  void start(std::byte* stack, std::size_t bytes) {
    other_ = boost::context::detail::make_fcontext(stack + bytes, bytes, [](boost::context::detail::transfer_t from) {
      static_cast<Fiber*>(from.data)->other_ = from.fctx;
      Body();
    });
  }

  /// From outside, resumes the fiber; from inside, suspends it.
  void toggle() { other_ = boost::context::detail::jump_fcontext(other_, this).fctx; }

 private:
  boost::context::detail::fcontext_t other_ = nullptr;
};

}  // namespace anywarp::cpu
