"""Matrix Market files, through SciPy's reader and writer.

That reader trusts the header, and takes what it can of a malformed number. So the text is checked, and put into its
plainest form, first.
"""

import bz2
import gzip
import io
import os
import re
import secrets
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from anywarp import _core
from anywarp._core import Array, Device
from anywarp.sparse._base import class_for, issparse

_MOST_HEADER_BYTES = 64 << 20
_MOST_BYTES_AN_ENTRY = 1024
_WHOLE = rb"[+-]?+[0-9]++"
_REAL = rb"[+-]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[+-]?+[0-9]++)?+|inf(?:inity)?+|nan)"
_FIELDS = {
    "real": [_REAL], "double": [_REAL], "integer": [_WHOLE], "unsigned-integer": [_WHOLE], "complex": [_REAL, _REAL],
    "pattern": [],
}  # fmt: skip
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")
_PLAIN = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZd\t\r", b"abceefghijklmnopqrstuvwxyze  ")
_COMMENT = re.compile(rb"%[^\n]*")
_BLANK_LINE = re.compile(rb"\n *(?=\n)")
_PLUS = re.compile(rb"(?<!e)\+")


class _LineError(Exception):
    pass


@dataclass
class _Header:
    banner: list[str]
    sizes: list[int]
    lines: int

    @property
    def is_sparse(self) -> bool:
        return self.banner[2] == "coordinate"

    @property
    def entries(self) -> int:
        rows, columns, *given = self.sizes
        triangle = {"general": rows * columns, "skew-symmetric": rows * (rows - 1) // 2}
        return given[0] if given else triangle.get(self.banner[4], rows * (rows + 1) // 2)


def _quote(line: bytes) -> str:
    return repr(line.strip()[:80].decode(errors="replace"))


def _check_banner(line: bytes, number: int) -> list[str]:
    banner = line.decode(errors="replace").lower().split()
    if len(banner) != 5 or banner[0].lstrip("%") != "matrixmarket":
        raise _LineError(number, f"expected '%%MatrixMarket matrix FORMAT FIELD SYMMETRY', not {_quote(line)}")
    fields = [name for name in _FIELDS if name != "pattern" or banner[2] == "coordinate"]
    for word, known in zip(banner[1:], (["matrix"], ["coordinate", "array"], fields, _SYMMETRIES), strict=True):
        if word not in known:
            raise _LineError(number, f"the banner has {word!r} where it needs one of {', '.join(known)}")
    return banner


def _read_header(file: IO[bytes]) -> _Header:
    banner: list[str] = []
    number = length = 0
    while raw := file.readline(_MOST_HEADER_BYTES + 1):
        number, length = number + 1, length + len(raw)
        if length > _MOST_HEADER_BYTES:
            raise _LineError(number, f"the header is longer than {_MOST_HEADER_BYTES >> 20} MiB")
        line = raw.removeprefix(b"\xef\xbb\xbf").strip()
        if line and not banner:
            banner = _check_banner(line, number)
        elif line and not line.startswith(b"%"):
            words, names = line.split(b"%")[0].split(), ["rows", "columns", "entries"][: 3 - (banner[2] == "array")]
            if len(words) != len(names) or not all(word.isdigit() and len(word) < 19 for word in words):
                raise _LineError(number, f"expected the numbers of {' and '.join(names)}, not {_quote(line)}")
            if banner[4] != "general" and int(words[0]) != int(words[1]):
                raise _LineError(number, f"a {banner[4]} matrix must be square")
            return _Header(banner, [int(word) for word in words], number)
    raise _LineError(number + 1, "the file ends before the matrix's size")


def _read_at_most(file: IO[bytes], limit: int) -> bytes:
    parts = []
    while limit > 0 and (part := file.read(min(limit, 1 << 24))):
        parts.append(part)
        limit -= len(part)
    return b"".join(parts)


def _line_of_entry(body: bytes, entry: int) -> int:
    """Count lines from 1 and entries from 0."""
    filled = (number for number, line in enumerate(io.BytesIO(body), 1) if line.strip())
    return next(number for index, number in enumerate(filled) if index == entry)


def _read(file: IO[bytes]) -> Any:
    import scipy.io  # noqa: PLC0415 - it is slow to import

    header = _read_header(file)
    limit = _MOST_HEADER_BYTES + header.entries * _MOST_BYTES_AN_ENTRY
    raw = _read_at_most(file, limit)
    if len(raw) == limit:
        raise _LineError(header.lines, f"the file is far too long for the {header.entries} entries promised here")
    body = (_COMMENT.sub(b"", raw) if b"%" in raw else raw).translate(_PLAIN) + b"\n"
    numbers = [_WHOLE] * (2 * header.is_sparse) + _FIELDS[header.banner[3]]
    good = re.match(rb"(?: *+(?:" + b" ++".join(numbers) + rb" *+)?+\n)*+", body)
    if good and good.end() < len(body):
        number = body.count(b"\n", 0, good.end())
        wanted = ("two indices and " if header.is_sparse else "") + f"a value that is {header.banner[3]}"
        wanted = wanted if _FIELDS[header.banner[3]] else "two indices"
        raise _LineError(
            header.lines + number + 1,
            f"expected {wanted}, not {_quote(raw.split(maxsplit=number + 1, sep=bytes([10]))[number])}",
        )
    plain = _BLANK_LINE.sub(b"", b"\n" + (_PLUS.sub(b"", body) if b"+" in body else body))
    found = plain.count(b"\n") - 1
    if found < header.entries:
        last = header.lines + body.rstrip().count(b"\n") + (found > 0)
        raise _LineError(last, f"the file ends after {found} of the {header.entries} entries that its header promises")
    if found > header.entries:
        raise _LineError(
            header.lines + _line_of_entry(body, header.entries), f"the header promises only {header.entries} entries"
        )
    start = f"%%MatrixMarket {' '.join(header.banner[1:])}\n{' '.join(map(str, header.sizes))}"
    try:
        return scipy.io.mmread(io.BytesIO(start.encode() + plain), spmatrix=False)
    except (ValueError, OverflowError) as error:
        if not (place := re.match(r"Line (\d+): (.*)", str(error))):
            raise _LineError(header.lines, str(error)) from None
        entry = int(place[1]) - 3
        number = header.lines + (_line_of_entry(body, entry) if entry >= 0 else 0)
        raise _LineError(number, f"{place[2].rstrip('.').lower()}; the shape is {tuple(header.sizes[:2])}") from None


def mmread(
    source: str | os.PathLike[str] | IO[Any], *, spmatrix: bool = False, device: Device | str | None = None
) -> Any:
    """Read a Matrix Market file, plain or compressed by gzip or bzip2. It gives a `coo_array`, or a dense array."""
    with ExitStack() as stack:
        file: Any
        if isinstance(source, str | os.PathLike):
            name, file = os.fspath(source), stack.enter_context(open(source, "rb"))
        else:
            content = source.read()
            name = getattr(source, "name", "the stream")
            file = io.BufferedReader(io.BytesIO(content.encode() if isinstance(content, str) else content))
        magic = file.peek(3)[:3]
        file = gzip.open(file) if magic[:2] == b"\x1f\x8b" else bz2.open(file) if magic == b"BZh" else file  # noqa: SIM115
        try:
            found = _read(file)
        except _LineError as error:
            raise ValueError(f"{name}, line {error.args[0]}: {error.args[1]}") from None
        except (EOFError, zlib.error, OSError) as error:
            raise ValueError(f"{name} is damaged or cut short: {error}") from None
    return (
        class_for("coo", spmatrix)(found, device=device)
        if hasattr(found, "tocsr")
        else _core.asarray(found, device=device)
    )


def mmwrite(target: str | os.PathLike[str] | IO[bytes], a: Any, comment: str | None = None, **options: Any) -> None:
    """Write a matrix, with the options of SciPy's `mmwrite`. A name that ends in .gz or .bz2 is compressed.

    A file is replaced only once the new one is whole.
    """
    import scipy.io  # noqa: PLC0415 - it is slow to import

    host = a.get() if issparse(a) or isinstance(a, Array) else a
    if not isinstance(target, str | os.PathLike):
        scipy.io.mmwrite(target, host, comment, **options)
        return
    path = Path(target)
    path = (path if path.suffix else path.with_suffix(".mtx")).resolve()
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"{target}: there is no folder {path.parent}")
    try:
        with opener(partial, "wb") as file:
            scipy.io.mmwrite(file, host, comment, **options)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
