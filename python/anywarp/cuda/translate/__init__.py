"""Translates Python functions to CUDA C++, with Numba's types. `program` is the way in."""
