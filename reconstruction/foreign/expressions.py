"""Arithmetic on branches. Python's parser reads the text, and nothing in it is ever run as Python."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import awkward as ak
import numpy as np

from .. import kinematics
from ..errors import InputError

MAX_LENGTH, MAX_DEPTH = 2000, 100


def _over_lists(reducer: Callable[..., Any], array: Any) -> ak.Array:
    if getattr(array, "ndim", 0) < 2:
        raise InputError("it takes a list, but each entry has one number")
    return ak.fill_none(reducer(array, axis=array.ndim - 1), np.nan, axis=-1)


def _extreme(reducer: Callable[..., Any], of_two: np.ufunc, first: Any, second: Any = None) -> Any:
    return _over_lists(reducer, first) if second is None else of_two(first, second)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: lambda x, name=name: getattr(np, name)(x)
        for name in (
            "abs",
            "sqrt",
            "exp",
            "log",
            "log10",
            "sin",
            "cos",
            "tan",
            "sinh",
            "cosh",
            "tanh",
            "floor",
        )
    },
    **{name: partial(_over_lists, getattr(ak, name)) for name in ("sum", "any", "all", "argmax", "argmin")},
    "count": partial(_over_lists, ak.num),
    "max": partial(_extreme, ak.max, np.maximum),
    "min": partial(_extreme, ak.min, np.minimum),
    "hypot": lambda x, y: np.hypot(x, y),
    "atan2": lambda y, x: np.arctan2(y, x),
    "where": lambda condition, yes, no: ak.where(condition != 0, yes, no),
    "delta_phi": lambda a, b: abs(kinematics.wrapped(a - b)),
    "delta_r": lambda eta, phi, eta_2, phi_2: np.hypot(eta - eta_2, kinematics.wrapped(phi - phi_2)),
    "per_jet": lambda x: x,
}
_SYNONYMS = {"fabs": "abs", "len": "count", "arctan2": "atan2", "maximum": "max", "minimum": "min"}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
# & and | bind more loosely than comparisons, as in C, so that a cut means the same with or without brackets.
_SPELLINGS = {r"&&?": " and ", r"\|\|?": " or ", r"!(?!=)": "~", r"\^": "**", "−": "-", r"\s": " "}


@dataclass(frozen=True, eq=False)
class Expression:
    """A checked syntax tree, whose names are whole branch names. Make it with `parse`."""

    text: str
    tree: ast.expr

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)))

    @property
    def is_name(self) -> bool:
        return isinstance(self.tree, ast.Name)

    @property
    def picks(self) -> bool:
        """Whether it picks an entry of a list. Its value is NaN where there is none."""
        return any(
            isinstance(node, ast.Subscript) or _called(node) in ("max", "min") for node in ast.walk(self.tree)
        )

    def terms(self) -> Iterator[Expression]:
        """The conditions that it joins with &."""
        if (
            isinstance(self.tree, ast.BoolOp)
            and isinstance(self.tree.op, ast.And)
            and not _is_mask(self.tree)
        ):
            for part in self.tree.values:
                yield from Expression(self.text, part).terms()
        else:
            yield self

    def evaluate(self, arrays: Mapping[str, Any]) -> Any:
        try:
            with np.errstate(all="ignore"):
                return _value(self.tree, arrays)
        except (ValueError, TypeError, IndexError) as error:
            cause = "its lists differ in length" if "broadcast" in str(error) else str(error).splitlines()[0]
            raise InputError(f"{self.text!r} cannot be computed: {cause}") from error


def parse(text: str, branches: Mapping[str, Any] = {}) -> Expression:
    """A text that is the name of one of `branches` stands for that branch, whatever signs it holds."""
    if text in branches:
        return Expression(text, ast.Name(text))
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have at most {MAX_LENGTH} characters")
    pieces = text.split("`")
    quoted = {f"_quoted_{at}": pieces[at] for at in range(1, len(pieces) - 1, 2)}
    for at in range(0, len(pieces), 2):
        for pattern, spelling in _SPELLINGS.items():
            pieces[at] = re.sub(pattern, spelling, pieces[at])
    source = "".join(f" _quoted_{at} " if at % 2 else piece for at, piece in enumerate(pieces)).strip()
    try:
        if len(pieces) % 2 == 0 or re.search(r"[#'\"\\]", source):
            raise SyntaxError("it has a stray backtick, quote or #")
        return Expression(text, _checked(ast.parse(source, mode="eval").body, quoted, 0))
    except (SyntaxError, RecursionError, MemoryError, OverflowError) as error:
        cause = getattr(error, "msg", "it is too large")
        raise InputError(
            f"{text!r:.200} is no expression: {cause}. Put an unusual branch name in backticks"
        ) from error


def _called(node: ast.AST) -> object:
    return node.func.value if isinstance(node, ast.Call) and isinstance(node.func, ast.Constant) else None


def _checked(node: ast.expr, quoted: Mapping[str, str], depth: int) -> ast.expr:
    """The same tree with only what is allowed. A function's name becomes a constant, so that it is no branch."""
    if depth > MAX_DEPTH:
        raise SyntaxError("it is nested too deeply")
    inner = partial(_checked, quoted=quoted, depth=depth + 1)
    match node:
        case ast.Name(name):
            return ast.Name(quoted.get(name, name))
        case ast.Attribute(owner, field) if isinstance(first := inner(owner), ast.Name):
            return ast.Name(f"{first.id}.{field}")
        case ast.Constant(int() | float() as number):
            return ast.Constant(number if abs(number) < 2**63 else float(number))
        case ast.UnaryOp(operator, operand):
            return ast.UnaryOp(operator, inner(operand))
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return ast.BinOp(inner(left), operator, inner(right))
        case ast.BoolOp(operator, parts):
            joined = ast.BoolOp(operator, list(map(inner, parts)))
            if not _is_mask(joined) and not all(Expression("", part).names for part in joined.values):
                raise SyntaxError("a condition in it names no branch. To test a bit, write (bits & 4) != 0")
            return joined
        case ast.Compare(left, operators, rights) if all(type(one) in _OPERATORS for one in operators):
            return ast.Compare(inner(left), operators, list(map(inner, rights)))
        case ast.Subscript(owner, index):
            return ast.Subscript(inner(owner), inner(index))
        case ast.Call(ast.Name(name), arguments, []):
            if (known := _SYNONYMS.get(name.lower(), name.lower())) not in _FUNCTIONS:
                raise SyntaxError(f"there is no function {name}, only {', '.join(_FUNCTIONS)}")
            return ast.Call(ast.Constant(known), list(map(inner, arguments)), [])
    raise SyntaxError(f"{ast.unparse(node)!r:.60} is not arithmetic")


def _is_mask(node: ast.BoolOp) -> bool:
    """As in `bits & 4`."""
    return len(node.values) == 2 and any(isinstance(part, ast.Constant) for part in node.values)


def _value(node: ast.expr, arrays: Mapping[str, Any]) -> Any:
    def number(part: ast.expr) -> Any:
        """In double precision: sums of a tree's one-byte counts would overflow."""
        found = _value(part, arrays)
        return ak.values_astype(found, np.float64) if isinstance(found, ak.Array) else np.float64(found)

    match node:
        case ast.Name(name):
            return arrays[name]
        case ast.Constant(constant):
            return constant
        case ast.UnaryOp(ast.Invert() | ast.Not(), operand):
            return _value(operand, arrays) == 0
        case ast.UnaryOp(operator, operand):
            return -number(operand) if isinstance(operator, ast.USub) else number(operand)
        case ast.BinOp(left, operator, right):
            return _OPERATORS[type(operator)](number(left), number(right))
        case ast.BoolOp(operator, parts):
            both, values = isinstance(operator, ast.And), [_value(part, arrays) for part in parts]
            if _is_mask(node):
                return (np.bitwise_and if both else np.bitwise_or)(*values)
            return reduce(np.logical_and if both else np.logical_or, map(is_true, values))
        case ast.Compare(left, operators, rights):
            sides = [number(part) for part in (left, *rights)]
            return reduce(
                np.logical_and,
                (_OPERATORS[type(one)](*sides[at : at + 2]) for at, one in enumerate(operators)),
            )
        case ast.Subscript(owner, index):
            return _indexed(_value(owner, arrays), _value(index, arrays))
    assert isinstance(node, ast.Call)
    return _FUNCTIONS[str(_called(node))](*map(number, node.args))


def is_true(values: Any) -> Any:
    """Not zero, and not the NaN of an entry that does not exist."""
    return (values != 0) & (values == values)


def _indexed(lists: Any, index: Any) -> ak.Array:
    """By one place in each innermost list, by a list of places, or by a condition on each entry."""
    if (axis := getattr(lists, "ndim", 0) - 1) < 1:
        raise InputError("an index needs a list, but each entry has one number")
    if getattr(index, "ndim", 0) <= axis:
        place = ak.num(lists, axis=axis) + index if np.isscalar(index) and index < 0 else index  # type: ignore[operator]
        found = ak.firsts(lists[ak.local_index(lists, axis=axis) == place], axis=axis)
    elif str(index.type).endswith("bool"):
        return lists[index]
    else:
        exists = (index >= 0) & (index < ak.num(lists, axis=axis))
        found = lists[ak.mask(ak.values_astype(ak.where(exists, index, 0), np.int64), exists)]
    return ak.fill_none(ak.values_astype(found, np.float64), np.nan, axis=-1)
