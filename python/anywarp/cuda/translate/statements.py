"""Python's statements.

A variable has the type of what was last assigned to it, as in Numba. Where paths join, it gets a type that holds each
path's, and each path ends with the copies that make it so. A loop is translated again until its variables stay put.
"""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from anywarp.cuda._errors import TypingError
from anywarp.cuda._source import Source
from anywarp.cuda.translate import arrays, library
from anywarp.cuda.translate.arithmetic import compare
from anywarp.cuda.translate.conversion import convert, number
from anywarp.cuda.translate.expressions import Expressions, UnboundError, Variables
from anywarp.cuda.translate.iteration import plan_loop
from anywarp.cuda.translate.printing import Lines, flatten
from anywarp.cuda.translate.values import (
    NONE,
    SMALL,
    Group,
    Refusal,
    Scalar,
    Static,
    Value,
    View,
    constant,
    describe,
    leaves,
    limits,
    map_leaves,
    unify,
)
from anywarp.cuda.translate.writer import Unit

_REASONS: dict[type, str] = {
    ast.FunctionDef: "a kernel cannot define functions; define this one outside, with @cuda.jit(device=True)",
    ast.Try: "a kernel cannot catch exceptions",
    ast.Global: "globals are frozen when a kernel is compiled, and it cannot assign to them; pass an array",
    ast.Nonlocal: "enclosing variables are frozen when a kernel is compiled, and it cannot assign to them",
    **dict.fromkeys((ast.Import, ast.ImportFrom), "a kernel cannot import; import at the top of the file"),
}


@dataclass
class _Path:
    """The end of a path that joins others: its variables, and the place for its copies."""

    variables: Variables
    place: Lines
    node: ast.expr | ast.stmt


@dataclass
class _Loop:
    again: list[_Path] = field(default_factory=list)
    breaks: list[tuple[_Path, Lines]] = field(default_factory=list)
    """Each with the place for its jump."""


def _widen(before: Value, after: Value) -> Value:
    """Give up the bounds that a loop moves, in a few large steps, so that it soon settles."""
    earlier = dict(leaves(before))

    def widen(path: str, leaf: Scalar) -> Scalar:
        if leaf.known is None or path not in earlier:
            return leaf
        (low, high), (old_low, old_high), (least, most) = leaf.known, earlier[path].bounds, limits(leaf.dtype)
        low = low if low >= old_low else max(step for step in (0, -SMALL[1], least) if least <= step <= low)
        high = high if high <= old_high else min(step for step in (SMALL[1] + 1, most) if high <= step <= most)
        return replace(leaf, known=(low, high))

    return map_leaves(after, widen)


class Statements(Expressions):
    """Translates a function's body."""

    def __init__(self, unit: Unit, source: Source, wide: set[str]) -> None:
        """Start at the top."""
        super().__init__(unit, source, wide)
        self.reachable = True
        self.returns: list[tuple[Value, Lines, ast.expr | ast.stmt]] = []
        """Each value that is returned, the place for its statement, and where that stands."""
        self.postponed: list[TypingError] = []
        """Why statements were left out. They may be known in the next round of a loop or a recursion."""
        self._loops: list[_Loop] = []
        self._loop_variables: dict[ast.stmt, Variables] = {}

    def block(self, statements: Sequence[ast.stmt]) -> None:
        """Translate statements for as long as they can be reached."""
        for statement in statements:
            method = getattr(self, f"_do_{type(statement).__name__.lower()}", None)
            try:
                with self.at(statement):
                    if method is None:
                        kind = type(statement)
                        raise Refusal(_REASONS.get(kind, f"a kernel cannot have a `{kind.__name__.lower()}` statement"))
                    if self.reachable:
                        method(statement)
            except TypingError as error:
                if not isinstance(error.__cause__, UnboundError):
                    raise
                error.__cause__ = None
                self.postponed.append(error)
                self.reachable &= not isinstance(statement, ast.Return)

    def finish(self, value: Value) -> None:
        """Return `value`."""
        self.returns.append((value, self.place(), self.node))
        self.reachable = False

    def _end_path(self) -> list[_Path]:
        return [_Path(self.variables, self.place(), self.node)] if self.reachable else []

    def _joined(self, states: Sequence[Variables]) -> Variables:
        joined = {}
        for name in dict.fromkeys(name for state in states for name in state):
            values = [state[name] for state in states if name in state]
            if all(value == values[0] for value in values) and len(values) == len(states):
                joined[name] = values[0]
                continue
            value = reduce(unify, values)
            if isinstance(value, Scalar) and len(values) < len(states) and not value.fixed:
                value = unify(value, constant(0, value.dtype))  # Until it is assigned, it holds zero.
            joined[name] = self.home(name, value)
        return joined

    def _lead_to(self, paths: Sequence[_Path], variables: Variables) -> None:
        for path in paths:
            with self.into(path.place), self.at(path.node):
                self.copy(
                    [(variables[name], value) for name, value in path.variables.items() if variables[name] != value]
                )

    def _join(self, paths: Sequence[_Path]) -> None:
        self.variables, self.reachable = self._joined([path.variables for path in paths]), bool(paths)
        self._lead_to(paths, self.variables)

    def _do_pass(self, _: ast.Pass) -> None:
        pass

    def _do_expr(self, node: ast.Expr) -> None:
        self.value(node.value)

    def _do_return(self, node: ast.Return) -> None:
        self.finish(self.value(node.value) if node.value else NONE)

    def _do_assert(self, node: ast.Assert) -> None:
        test = self.condition(node.test)
        arrays.fail(self, ast.unparse(node.test) + (f": {ast.unparse(node.msg)}" if node.msg else ""), test)
        self.variables = self.narrowed(test.facts[1])

    def _do_raise(self, node: ast.Raise) -> None:
        arrays.fail(self, ast.unparse(node))
        self.emit("__trap();")
        self.reachable = False

    def _do_annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._do_assign(ast.Assign([node.target], node.value))

    def _do_assign(self, node: ast.Assign) -> None:
        sides = (getattr(side, "elts", [side]) for side in (node.value, node.targets[0]))
        self.assigned_names |= {x: name.id for x, name in zip(*sides, strict=False) if isinstance(name, ast.Name)}
        value = self.value(node.value)
        if len(node.targets) > 1:
            value = map_leaves(value, lambda _, leaf: self.snapshot(leaf))
        for target in node.targets:
            self.assign(target, value)

    def _do_augassign(self, node: ast.AugAssign) -> None:
        if not isinstance(node.target, ast.Subscript):
            self.assign(node.target, self.operate(node.op, *self.values([node.target, node.value])))
            return
        view, element = self._target(node.target, True)
        with self.into([]) as lines:
            change = self.value(node.value)
        old = self.settled(element) if lines else element
        self.lines += lines
        with self.at(node.target):
            arrays.store(self, view, element, self.operate(node.op, old, change))

    def _target(self, node: ast.Subscript, repeated: bool = False) -> tuple[View, Scalar | View]:
        with self.at(node):
            owner, key = self.values([node.value, node.slice])
            if not isinstance(owner := self.indexable(owner), View):
                raise Refusal(f"only an array's elements can be assigned to, and this is {describe(owner)}")
            return owner, arrays.subscript(self, owner, self.settled(key) if repeated else key)

    def _unpack(self, target: ast.expr, value: Value) -> list[tuple[ast.expr, Value]]:
        if not isinstance(target, ast.Tuple | ast.List):
            return [(target, value)]
        if isinstance(value, View) and value.shape:
            count = constant(len(target.elts))
            arrays.fail(self, f"ValueError: {count.code} values are needed", compare("==", value.shape[0], count))
            value = Group(tuple(self.element(value, constant(i)) for i in range(count.literal)))
        if not isinstance(value, Group) or len(value.parts) != len(target.elts):
            raise Refusal(f"{describe(value)} cannot be unpacked into {len(target.elts)} targets")
        return [pair for part in zip(target.elts, value.parts, strict=True) for pair in self._unpack(*part)]

    def assign(self, target: ast.expr, value: Value) -> None:
        """Assign to a name, an element, a slice, or a tuple of those."""
        pairs = self._unpack(target, value)
        names = {node.id: part for node, part in pairs if isinstance(node, ast.Name)}
        if len(names) == len(pairs):
            if any(
                isinstance(x, Static) and isinstance(x.thing, library.Sequence | library.Formatted)
                for x in names.values()
            ):
                raise Refusal("in a kernel, a range or an f-string cannot be kept in a variable; use it in place")
            homes = {name: self.home(name, part) for name, part in names.items()}
            self.copy([(homes[name], part) for name, part in names.items()])
            self.variables = self.variables | homes
            return
        if len(pairs) > 1:
            pairs = [(node, map_leaves(part, lambda _, leaf: self.snapshot(leaf))) for node, part in pairs]
        for node, part in pairs:
            with self.at(node):
                if isinstance(node, ast.Name):
                    self.assign(node, part)
                elif isinstance(node, ast.Subscript):
                    with self.into([]) as lines:
                        view, element = self._target(node)
                    stored = self.settled(part) if lines else part
                    self.lines += lines
                    arrays.store(self, view, element, self.indexable(stored))
                else:
                    raise Refusal("a kernel can assign to variables, and to the elements and slices of arrays")

    def _do_if(self, node: ast.If) -> None:
        test = self.condition(node.test)
        if test.literal is not None:
            self.block(node.body if test.literal else node.orelse)
            return
        otherwise, self.variables = self.narrowed(test.facts[0]), self.narrowed(test.facts[1])
        self.emit(f"if ({test.code}) {{")
        self.block(node.body)
        paths = self._end_path()
        self.variables, self.reachable = otherwise, True
        with self.into([]) as lines:
            self.block(node.orelse)
            paths += self._end_path()
        self._join(paths)
        self.lines += ["} else {", lines, "}"] if any(flatten(lines)) or self.returns_in(lines) else ["}"]

    def returns_in(self, lines: Lines) -> bool:
        """Return whether `lines` hold a place for a jump, which is still empty."""
        places = [place for _, place, _ in self.returns]
        places += [jump for loop in self._loops for _, jump in loop.breaks]
        return any(
            isinstance(line, list) and (any(line is p for p in places) or self.returns_in(line)) for line in lines
        )

    def _do_break(self, _: ast.Break) -> None:
        self._loops[-1].breaks.append((self._end_path()[0], self.place()))
        self.reachable = False

    def _do_continue(self, _: ast.Continue) -> None:
        self._loops[-1].again += self._end_path()
        self.emit("continue;")
        self.reachable = False

    def _do_while(self, node: ast.While) -> None:
        def start() -> Variables | None:
            with self.into([]) as lines:
                test = self.condition(node.test)
            if lines:
                self.emit("for (;;) {")
                self.lines += lines
            self.emit(f"if (!{test.at(99)}) break;" if lines else f"while ({test.code}) {{")
            ended, self.variables = self.narrowed(test.facts[0]), self.narrowed(test.facts[1])
            return None if test.literal else ended

        self._loop(node, start)

    def _do_for(self, node: ast.For) -> None:
        with self.at(node.iter):
            wish = node.target.id if isinstance(node.target, ast.Name) else "i"
            opening, item = plan_loop(self, self.value(node.iter), self.name_for(node, f"{wish}_next"))

        def start() -> Variables:
            ended = self.variables
            self.emit(opening)
            with self.at(node.iter):
                self.assign(node.target, item())
            return ended

        self._loop(node, start)

    def _loop(self, node: ast.For | ast.While, start: Callable[[], Variables | None]) -> None:
        """`start` opens the body, and returns the variables for when the loop ends without a break, if it can."""
        entry, returns, postponed = self._end_path(), len(self.returns), len(self.postponed)
        # Starting from what an earlier round found keeps nested loops from taking exponential time.
        head = self._loop_variables.get(node, self.variables)
        head = self._settle(head, self._joined([head, self.variables]))
        while True:
            del self.returns[returns:], self.postponed[postponed:]
            self.variables, self.reachable = head, True
            self._loops.append(loop := _Loop())
            try:
                with self.into([]) as lines:
                    ended = start()
                    self.block(node.body)
                    loop.again += self._end_path()
            finally:
                self._loops.pop()
            before, head = head, self._settle(head, self._joined([head, *(path.variables for path in loop.again)]))
            if head == before:
                break
        self._loop_variables[node] = head
        self._lead_to(entry + loop.again, head)
        self.lines += [lines, "}"]
        self._leave(node, loop, ended)

    def _settle(self, before: Variables, after: Variables) -> Variables:
        return {
            name: self.home(name, _widen(before[name], x)) if before.get(name, x) != x else x
            for name, x in after.items()
        }

    def _leave(self, node: ast.For | ast.While, loop: _Loop, ended: Variables | None) -> None:
        self.variables, self.reachable = ended or {}, ended is not None
        with self.into([]) as lines:
            self.block(node.orelse)
            self._join(self._end_path() + [path for path, _ in loop.breaks])
        jump = "break;"
        if loop.breaks and (node.orelse or any(flatten(lines))):
            label = self.fresh_name("done")
            jump, lines = f"goto {label};", ["{", lines, "}", f"{label}:;"]
        self.lines.append(lines)
        for path, place in loop.breaks:
            with self.into(place), self.at(path.node):
                self.emit(jump)

    def converted(self, value: Value, like: Value) -> list[Scalar]:
        """Return the leaves of `value` as those of `like` that need a variable."""
        pairs = zip(leaves(like), leaves(value), strict=True)
        return [
            leaf if leaf.pointer else convert(number(leaf), to.dtype) for (_, to), (_, leaf) in pairs if not to.fixed
        ]
