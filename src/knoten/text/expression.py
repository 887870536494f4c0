"""Small expressions over result names, such as `acc > baseline + 0.01 and n >= 30`.

Python's parser reads one, and only the forms below are evaluated. Arithmetic is decimal, so that
0.79 + 0.01 is 0.8 as on paper, and of fixed precision, so that no step can take long.
"""

from __future__ import annotations

import ast
import decimal
import functools
import itertools
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from knoten.errors import InvalidInput
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing, is_number, key_path, lookup

LONGEST = 500  # characters

_DEEPEST = 100
_LARGEST_POWER = 100
_PRECISION = decimal.Context(prec=50)
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_ORDER = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_COMPARISONS = _ORDER | {ast.Eq: operator.eq, ast.NotEq: operator.ne}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "abs": abs,
    "sqrt": Decimal.sqrt,
    "min": min,
    "max": max,
}
_KINDS = {Decimal: "a number", bool: "true or false", str: "text"}
_SYNTAX = (
    "Use result names, numbers, + - * / % **, comparisons, and, or, not, abs, sqrt, min and max. "
    "Put an unusual name in backticks."
)

_Operands = Mapping[str, object]
_Step = Callable[[_Operands], Any]
"""A compiled part of an expression. It gives None if a result that it needs is missing."""
_Typed = tuple[type, _Step]
"""A compiled part, with the type of the value that it gives."""
_Compile = Callable[[ast.expr, type | None], _Step]
"""Compiles an operand, which must be of the given type if there is one."""


class Outcome(NamedTuple):
    """What came of evaluating an expression, and the values that went into it."""

    holds: bool | None
    """None if these results do not decide it."""
    values: dict[str, Value]
    missing: list[str]
    problem: str | None = None

    @property
    def passes(self) -> bool:
        return bool(self.holds) and not self.missing

    def __str__(self) -> str:
        parts = [f"{name} = {one_line(as_text(value), 40)}" for name, value in self.values.items()]
        parts += [f"{name} is missing" for name in self.missing]
        if self.problem:
            parts.append(self.problem)
        return ", ".join(parts)


class Expression:
    """A parsed condition on results. `names` lists the results that it reads."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.names: list[str] = []
        if len(self.text) > LONGEST:
            raise InvalidInput(f"is longer than {LONGEST} characters")
        self._quoted: dict[str, str] = {}
        self._source = re.sub(r"""`([^`]+)`|"[^"]*"|'[^']*'""", self._stand_in, self.text)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self._source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InvalidInput("is not an expression", hint=_SYNTAX) from None
        self._decide = self._compile(tree, bool, 0)
        self.meaning = ast.dump(tree), self.names
        """Equal for two expressions that differ only in spacing or needless brackets."""

    def evaluate(self, results: Mapping[str, Value]) -> Outcome:
        found = {name: lookup(dict(results), key_path(results, name)) for name in self.names}
        values = {name: value for name, value in found.items() if not is_missing(value)}
        missing = [name for name in self.names if name not in values]
        operands = {name: Decimal(repr(v)) if is_number(v) else v for name, v in values.items()}
        try:
            with decimal.localcontext(_PRECISION):
                return Outcome(self._decide(operands), values, missing)
        except InvalidInput as error:
            return Outcome(None, values, missing, error.message)
        except decimal.DecimalException:
            return Outcome(None, values, missing, "which gives no number, as in dividing by zero")

    def _stand_in(self, quoted: re.Match[str]) -> str:
        """An identifier that Python can parse, in place of a name in backticks."""
        if quoted[1] is None:  # a string, in which backticks mean nothing
            return quoted[0]
        name = f"_quoted_{len(self._quoted)}_"
        self._quoted[name] = quoted[1]
        return f" {name} " if quoted.start() else f"{name} "

    def _written(self, tree: ast.expr) -> str:
        """A part as it was written. The tree will not do: the parser respells a µ in a name."""
        text = ast.get_source_segment(self._source, tree) or ""
        return re.sub(r"_quoted_\d+_", lambda name: self._quoted.get(name[0], name[0]), text)

    def _compile(self, tree: ast.expr, wanted: type | None, depth: int) -> _Step:
        if depth > _DEEPEST:
            raise InvalidInput("is nested too deeply")
        if isinstance(tree, ast.Name) and tree.id not in ("true", "false"):
            return self._result(self._written(tree), wanted)

        def operand(part: ast.expr, kind: type | None) -> _Step:
            return self._compile(part, kind, depth + 1)

        typed = _constant(tree) or _arithmetic(tree, operand) or _logic(tree, operand)
        if typed is None:
            raise InvalidInput(f"cannot hold `{self._written(tree)}`", hint=_SYNTAX)
        kind, step = typed
        if wanted not in (None, kind):
            message = f"has `{self._written(tree)}` where it needs {_KINDS[wanted or kind]}"
            raise InvalidInput(message, hint=_SYNTAX)
        return step

    def _result(self, name: str, wanted: type | None) -> _Step:
        if name not in self.names:
            self.names.append(name)

        def read(operands: _Operands) -> object:
            if wanted and name in operands and not isinstance(operands[name], wanted):
                raise InvalidInput(f"but {name} is not {_KINDS[wanted]}")
            return operands.get(name)

        return read


def _constant(tree: ast.expr) -> _Typed | None:
    """Compile `true`, `false`, a string or a number. None for any other form."""
    match tree:
        case ast.Name(word):
            return bool, lambda _: word == "true"
        case ast.Constant(bool() | str() as constant):
            return type(constant), lambda _: constant
        case ast.Constant(int() | float() as number):
            return Decimal, lambda _: Decimal(repr(number))
    return None


def _arithmetic(tree: ast.expr, operand: _Compile) -> _Typed | None:
    """Compile a sign, an arithmetic operator or a function. None for any other form."""
    match tree:
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, inner):
            signed = operator.neg if isinstance(sign, ast.USub) else operator.pos
            return Decimal, _applied(signed, operand(inner, Decimal))
        case ast.BinOp(_, ast.Pow(), power) if not _is_small_number(power):
            raise InvalidInput(f"has a power that is not a plain number up to {_LARGEST_POWER}")
        case ast.BinOp(left, symbol, right) if type(symbol) in _ARITHMETIC:
            sides = operand(left, Decimal), operand(right, Decimal)
            return Decimal, _applied(_ARITHMETIC[type(symbol)], *sides)
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS and arguments:
            takes_one = name in ("abs", "sqrt")
            if (len(arguments) == 1) != takes_one:
                raise InvalidInput(f"gives {name} the wrong number of values")
            steps = [operand(argument, Decimal) for argument in arguments]
            return Decimal, _applied(_FUNCTIONS[name], *steps)
    return None


def _logic(tree: ast.expr, operand: _Compile) -> _Typed | None:
    """Compile `not`, `and`, `or` or a chain of comparisons. None for any other form."""
    match tree:
        case ast.UnaryOp(ast.Not(), inner):
            return bool, _applied(operator.not_, operand(inner, bool))
        case ast.BoolOp(joint, terms):
            steps = [operand(term, bool) for term in terms]
            return bool, _joined(steps, decisive=isinstance(joint, ast.Or))
        case ast.Compare(first, tests, rest) if all(type(test) in _COMPARISONS for test in tests):
            compared = Decimal if any(type(test) in _ORDER for test in tests) else None
            steps = [operand(side, compared) for side in (first, *rest)]
            chain = [
                _applied(_COMPARISONS[type(test)], *sides)
                for test, sides in zip(tests, itertools.pairwise(steps), strict=True)
            ]
            return bool, _joined(chain, decisive=False)
    return None


def on_one_line(text: str) -> str:
    """The same expression in a form that `Expression` can join into one line without harm.

    Joined as it is, a comment would swallow the lines below it, and quoted text lose its spaces.
    """

    def kept(part: re.Match[str]) -> str:
        if part[0].startswith("#"):
            return ""
        if part[0].startswith("`"):
            return part[0]
        return re.sub(r"(?<= ) |[^\S ]", lambda space: f"\\u{ord(space[0]):04x}", part[0])

    return re.sub(r"""`[^`]+`|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*""", kept, text)


def is_misread(text: str) -> bool:
    """Whether joining the lines of a well-formed expression changes what it says."""
    try:
        return expression(text).meaning != expression(on_one_line(text)).meaning
    except InvalidInput:
        return True


def expression(value: Value) -> Expression:
    """Parse a frontmatter value or a rule's setting. Raises if it is no expression."""
    if not isinstance(value, str):
        raise InvalidInput("must be text, such as `n >= 30`")
    return _parsed(value)


_parsed = functools.lru_cache(maxsize=1024)(Expression)


def _is_small_number(tree: ast.expr) -> bool:
    match tree:
        case ast.UnaryOp(ast.USub(), ast.Constant(value)) | ast.Constant(value):
            return is_number(value) and value <= _LARGEST_POWER
    return False


def _applied(function: Callable[..., object], *steps: _Step) -> _Step:
    """A step that calls `function` on the values of others, unless one of them is unknown."""

    def apply(operands: _Operands) -> object:
        values = [step(operands) for step in steps]
        return None if None in values else function(*values)

    return apply


def _joined(steps: list[_Step], *, decisive: bool) -> _Step:
    """Join steps by `or` if `decisive` is true, else by `and`. One such value decides all."""

    def join(operands: _Operands) -> bool | None:
        unknown = False
        for step in steps:
            value: object = step(operands)
            if value == decisive:
                return decisive
            unknown |= value is None
        return None if unknown else not decisive

    return join
