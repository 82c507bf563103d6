"""Writes type stubs into the build's folder, for the native module and for the namespace, which is filled on demand."""

import inspect
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The bindings convert arguments themselves, so their signatures say `object`. A function with `out` returns an array,
# and so does a method of Array that is not here.
RESULTS = {
    **dict.fromkeys(("shape", "strides"), "tuple[int, ...]"),
    **dict.fromkeys(("ndim", "size", "nbytes", "itemsize", "ptr", "__len__", "__int__", "__index__"), "int"),
    **dict.fromkeys(("get", "pinned_empty"), "numpy.ndarray[Any, Any]"),
    **dict.fromkeys(("nonzero", "unstack", "__divmod__"), "tuple[Array, ...]"),
    **dict.fromkeys(("set", "fill", "sort", "__setitem__", "__init__"), "None"),
    **dict.fromkeys(("__str__", "__repr__", "__format__"), "str"),
    **dict.fromkeys(("__bool__", "__contains__"), "bool"),
    **dict.fromkeys(("item", "tolist", "__reduce__", "__array__"), "Any"),
    "asarray": "Array", "dtype": "numpy.dtype[Any]", "device": "Device", "__iter__": "Iterator[Array]",
    "__float__": "float", "__complex__": "complex",
}  # fmt: skip
HEADER = "from collections.abc import Iterator\nfrom typing import Any\n\nimport numpy\n"


def plain(text: str) -> str:
    """Leave only the types that the stub itself defines."""
    text = re.sub(r"\\=?\d+", "...", text).replace("anywarp._core.", "")
    text = re.sub(r"collections\.abc\.\w+\[[^]]*\]|\bobject( \| None)?", "Any", text)
    return re.sub(r"\*(args|kwargs|operands)\b(?!:)", r"*\1: Any", text)


def signatures(function: Any, owner: str) -> list[str]:  # noqa: ANN401
    """Return the part of each overload from its bracket on."""
    if native := getattr(function, "__nb_signature__", None):
        return [plain(text[text.index("(") :]) for text, _, _ in native]
    if not inspect.isfunction(function):
        return ["(self, *args: Any, **kwargs: Any) -> Any"]
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parts = [
        f"{marks.get(one.kind, '')}{name}: Any{'' if one.default is one.empty else ' = ...'}"
        for name, one in inspect.signature(function).parameters.items()
    ]
    return [f"({', '.join(['self', *parts[not parts[0].startswith('*') :]] if owner else parts)}) -> Any"]


def describe(name: str, value: Any, owner: str = "") -> Iterator[str]:  # noqa: ANN401
    """Yield the lines for one member."""
    if isinstance(value, type):
        yield f"class {name}({'Exception' if issubclass(value, Exception) else ''}):\n    {value.__doc__ or ''!r}"
        for member, inner in vars(value).items():
            if re.fullmatch(r"[a-zA-Z]\w*|__(?!new|array_|cuda|dlpack)\w+__", member):
                yield from (f"    {line}" for line in describe(member, inner, name))
    elif type(value).__name__ == "Ufunc":
        yield f"{name}: Ufunc\n{value.__doc__!r}"
    elif callable(function := getattr(value, "fget", value)):
        forms = signatures(function, owner)
        call = forms[0] if len(forms) == 1 else f"({'self, ' if owner else ''}*args: Any, **kwargs: Any) -> Any"
        call, result = call.rsplit(" -> ", 1)
        if result == "Any":
            gives_array = owner == "Array" or "out: Any" in call
            result = (
                RESULTS.get(name, "Array" if gives_array else result) if owner in {"", "Array", "Ufunc"} else result
            )
        native = getattr(function, "__nb_signature__", None)
        words = native[0][1] if native else function.__doc__
        if function is not value:
            yield "@property"
        remark = "  # type: ignore[override]" if name in {"__eq__", "__ne__"} and owner == "Array" else ""
        yield f"def {name}{call} -> {result}: {repr(words) if words else '...'}{remark}"


def namespace(package: Any) -> Iterator[str]:  # noqa: ANN401
    """Yield the lines that give each name of the package from where it is defined."""
    yield f"{package.__doc__!r}\nimport numpy\nfrom typing import Any\nfrom anywarp import _core\n__version__: str"
    yield from (f"from anywarp import {name} as {name}" for name in package._SUBMODULES)
    for name in (*package.__all__, "Profiler", "set_defaults"):
        value = getattr(package, name)
        home, own = getattr(value, "__module__", "") or "", getattr(value, "__name__", name)
        if getattr(package._core, own, None) is value is not None:
            yield f"{name} = _core.{own}"
        elif home.startswith("numpy"):
            yield f"{name} = numpy.{own}"
        elif home.startswith("anywarp") and getattr(sys.modules.get(home), own, None) is value:
            yield f"import {home}\n{name} = {home}.{own}"
        else:
            yield f"{name}: {'float' if isinstance(value, float) else 'Any'}"


def main(stage: Path) -> None:
    """Import the package as it was built."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "anywarp").symlink_to(stage)
        sys.path[:0] = [str(Path(__file__).resolve().parents[1] / "python"), folder]
        import anywarp  # noqa: PLC0415

        (stage / "__init__.pyi").write_text("\n".join([*namespace(anywarp), ""]), encoding="utf-8")
        members = {name: value for name, value in vars(anywarp._core).items() if not name.startswith("_")}
        lines = [line for name, value in members.items() for line in describe(name, value)]
        rest = "def __getattr__(name: str) -> Any: ...\n"
        (stage / "_core.pyi").write_text("\n".join([HEADER, *lines, rest]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
