"""Names, literals and lines of C++, for the compiler and for people.

While it is being made, code holds *marks*, each with a line and a column of the Python source. For the compiler they
become ``#line`` and indentation, so that whatever it says of a place is true of the Python.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from anywarp.cuda._source import Source

Lines: TypeAlias = list["str | Lines"]
"""A list within it is a place that is filled later."""

_MARK = re.compile("\1(\\d+),(\\d+)\2")
_TAKEN = re.compile(
    r"""_.*|.*__.*|[A-Z]+_[A-Z0-9_]+|u?(char|short|int|long|longlong|float|double|half|dim)\d*(_t)?|\w+_t|atomic[A-Z]\w*
    |alignas|alignof|asm|auto|bitand|bitor|bool|case|catch|compl|concept|const|const_cast|consteval|constexpr|constinit
    |co_await|co_return|co_yield|decltype|default|delete|do|dynamic_cast|enum|explicit|export|extern|false|friend|goto
    |inline|main|mutable|namespace|new|noexcept|nullptr|operator|private|protected|public|register|reinterpret_cast
    |requires|signed|sizeof|static|static_assert|static_cast|struct|switch|template|this|thread_local|throw|true|typedef
    |typeid|typename|typeof|union|unsigned|using|virtual|void|volatile|xor|(and|or|not|xor)_eq|linux|unix|offsetof
    |NAN|INFINITY|NULL|PRI\w+|va_\w+|threadIdx|blockIdx|blockDim|gridDim|warpSize|aw|py|anywarp|std|printf|min|max|abs
    |a?(sin|cos|tan)h?|atan2|exp|exp2|expm1|log|log2|log10|log1p|sqrt|cbrt|pow|fabs|floor|ceil|trunc|rint|erfc?|[tl]gamma
    |hypot|copysign|fmod|remainder|nextafter|ldexp|frexp|fma|isnan|isinf|isfinite|conj|arg""",
    re.VERBOSE,
)


def mark(line: int, column: int) -> str:
    """Return the mark for a place."""
    return f"\1{line},{column}\2"


def without_marks(code: str) -> str:
    """Return the bare C++."""
    return _MARK.sub("", code)


def identifier(name: str) -> str:
    """Return `name`, or something like it if C++ or CUDA has a use for it."""
    name = "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in name)
    if not _TAKEN.fullmatch(name):
        return name
    name = re.sub("_+", "_", name).strip("_")
    return f"{name}_" if name[:1].isalpha() else f"v{name}"


def quote(text: str) -> str:
    """Return a string literal."""
    data = text.encode(errors="surrogateescape")
    letters = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else "\\n" if b == 10 else f"\\{b:03o}" for b in data)
    return f'"{"".join(letters)}"'


def flatten(lines: Lines) -> Iterator[str]:
    """Give each line."""
    for line in lines:
        yield from [line] if isinstance(line, str) else flatten(line)


def for_compiler(lines: Lines, source: Source) -> str:
    """Return a function's text with the Python's places."""
    text, number = [f"#line {source.node.lineno} {quote(source.file)}"], str(source.node.lineno)
    for line in flatten(lines):
        text += [] if line.startswith("\1") else [f"#line {number}"]
        text.append(_MARK.sub(lambda found: f"\n#line {found[1]}\n{' ' * int(found[2])}", line))
        number = next((found[1] for found in _MARK.finditer(line)), number)
    return "\n".join(text) + "\n"


def for_people(lines: Lines, source: Source) -> str:
    """Return a function's text indented, with each Python statement as a comment."""
    text, depth, shown = [], 0, source.node.lineno
    for line in flatten(lines):
        code = without_marks(line)
        depth -= code.startswith("}")
        if (found := _MARK.match(line)) and int(found[1]) > shown:
            shown = int(found[1])
            text.append("  " * depth + "// " + source.line(shown).strip().rstrip("\\ "))
        text.append("  " * depth + code)
        depth += code.endswith("{")
    return "\n".join(text) + "\n"
