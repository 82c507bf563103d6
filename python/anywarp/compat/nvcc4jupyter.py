"""nvcc4jupyter."""

import anywarp

MODULES = {
    "nvcc4jupyter": {name: getattr(anywarp, name) for name in ("Profiler", "load_ipython_extension", "set_defaults")}
    | {"__version__": "1.2.1"}
}
