"""The course's exercises, one file a lesson. `anywarp mark` takes any of them."""
