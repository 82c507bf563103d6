"""The C++ of one function while it is being written: its lines, its variables, and copies between them."""

import ast
import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from anywarp.cuda._source import Source
from anywarp.cuda.translate.conversion import convert
from anywarp.cuda.translate.printing import Lines, identifier, mark, without_marks
from anywarp.cuda.translate.values import INT64, Level, Scalar, Value, fits, leaves, map_leaves


@dataclass
class Unit:
    """What the functions of one kernel share."""

    checks_bounds: bool
    names: set[str] = field(default_factory=set)
    """Those at the top level."""
    tables: dict[Hashable, tuple[str, str]] = field(default_factory=dict)
    """The name and the definition of each constant array."""

    def new_name(self, wish: str, taken: frozenset[str] | set[str] = frozenset()) -> str:
        """Return a name that nothing at the top level has, nor any in `taken`."""
        name = base = identifier(wish)
        count = 1
        while name in self.names or name in taken:
            name = f"{base.rstrip('_')}_{(count := count + 1)}"
        return name


class Writer:
    """Variables are declared at the top, and temporaries where they are computed."""

    def __init__(self, unit: Unit, source: Source, wide: set[str]) -> None:
        """Start an empty function."""
        self.unit, self.source = unit, source
        self.node: ast.expr | ast.stmt = source.node
        self.lines: Lines = []
        self.declarations: dict[str, str] = {}
        self.written: set[str] = set()
        """The origins of the arrays that it stores to."""
        self.has_effects = False
        self.assigned_names: dict[ast.AST, str] = {}
        """The variable that an expression is assigned to, which a new array is named after."""
        self.wide = wide
        """The int64 variables that an int cannot hold. If one is found late, the function must be written again."""
        self.found_wide_late = False
        self._names: dict[Hashable, str] = {}
        self._temporaries = 0

    @property
    def here(self) -> str:
        """The mark of what is being translated."""
        return mark(self.node.lineno, self.node.col_offset)

    def emit(self, line: str) -> None:
        """Add a line."""
        self.lines.append(line if line.startswith("}") else self.here + line)

    def place(self) -> Lines:
        """Add a place for lines that are known later."""
        self.lines.append(place := list[str | Lines]())
        return place

    @contextmanager
    def into(self, lines: Lines) -> Iterator[Lines]:
        """Write to `lines` for a while."""
        before, self.lines = self.lines, lines
        try:
            yield lines
        finally:
            self.lines = before

    def name_for(self, key: Hashable, wish: str) -> str:
        """Return a name of this function's own, the same for each `key`."""
        if key not in self._names:
            self._names[key] = self.unit.new_name(wish, set(self._names.values()))
        return self._names[key]

    def fresh_name(self, wish: str = "t") -> str:
        """Return a name that has not been used."""
        self._temporaries += 1
        return self.name_for(self._temporaries, f"{wish}{self._temporaries}")

    def home(self, name: str, value: Value) -> Value:
        """Return `value` as the variable `name` holds it, without copying it there."""

        def settle(path: str, leaf: Scalar) -> Scalar:
            if leaf.fixed:
                return leaf
            code = self.name_for((name, path, leaf.dtype, leaf.pointer), name + path)
            is_int64 = leaf.dtype == INT64 and not leaf.pointer
            if is_int64 and not fits(leaf.known) and name + path not in self.wide:
                self.wide.add(name + path)
                self.found_wide_late |= code in self.declarations
            held = Scalar(
                code,
                leaf.dtype,
                known=leaf.known,
                pointer=leaf.pointer,
                narrow=is_int64 and name + path not in self.wide,
            )
            self.declarations.setdefault(code, f"{held.c_type} {code}{{}};")
            return held

        return map_leaves(value, settle)

    def copy(self, pairs: Sequence[tuple[Value, Value]]) -> None:
        """Give each home its value, all at once: `a, b = b, a` reads before it writes."""
        moves = [
            (to.code, leaf if leaf.pointer else convert(leaf, to.dtype))
            for home, value in pairs
            for (_, to), (_, leaf) in zip(leaves(home), leaves(value), strict=False)
            if not to.fixed and to.code != leaf.code
        ]
        for i, (target, leaf) in enumerate(moves):
            if {earlier for earlier, _ in moves[:i]} & set(re.findall(r"\w+", without_marks(leaf.code))):
                moves[i] = target, self.snapshot(leaf)
        for target, leaf in moves:
            self.emit(f"{target} = {leaf.code};")

    def snapshot(self, value: Scalar) -> Scalar:
        """Return the value that it has now, whatever is assigned or stored later."""
        if value.fixed:
            return value
        name = self.fresh_name()
        self.emit(f"{value.c_type} {name} = {value.code};")
        return replace(value, code=name, level=Level.ATOM)

    def reusable(self, value: Scalar) -> Scalar:
        """Return it in a form that is cheap to repeat, and that no store changes."""
        return value if value.code.isidentifier() else self.snapshot(value)

    def settled(self, value: Value) -> Value:
        """Do that for each leaf."""
        return map_leaves(value, lambda _, leaf: self.reusable(leaf))

    def effect(self, value: Scalar) -> Scalar:
        """Run code that has an effect, now and once, and return its result."""
        self.has_effects = True
        return self.snapshot(value)
