"""Parts of the space, written as conditions such as `carries <= digits`.

The text is parsed and never executed. It may hold axis names, numbers, quoted levels, arithmetic,
comparisons, `in`, `and`, `or`, `not`, and the functions below.
"""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from adaptive.core.axis import Axis
from adaptive.core.errors import InputError, suggest
from adaptive.core.limits import MAX_REGION_CHARACTERS
from adaptive.stats.arrays import Array

_Node = Callable[[Array], Any]

_ARITHMETIC: Mapping[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_COMPARISONS: Mapping[type, Callable[..., Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_FUNCTIONS: Mapping[str, np.ufunc] = {
    "abs": np.abs,
    "log2": np.log2,
    "max": np.maximum,
    "min": np.minimum,
    "sqrt": np.sqrt,
}


class Region:
    """A condition on *values*, (points, axes): numbers, or a level's index if it has no number.

    Truth has three values: 1, 0, and ½ where the arithmetic is undefined, as for 0 / 0. Then
    `and` is the minimum and `or` the maximum (Kleene's logic), and a caller can be cautious.
    """

    def __init__(self, text: str, axes: Sequence[Axis], role: str) -> None:
        self._place = f"{role} {text!r:.120}"
        self._axes = {axis.name: (index, axis) for index, axis in enumerate(axes)}
        if len(text) > MAX_REGION_CHARACTERS:
            raise self._error(f"it is longer than {MAX_REGION_CHARACTERS} characters")
        try:
            self._truth = self._condition(ast.parse(text.strip(), mode="eval").body)
        except InputError:
            raise
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            why = "it cannot be read; write a condition such as 'carries <= digits'"
            raise self._error(why) from None

    def truth(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._truth(values), len(values))

    def _error(self, why: str) -> InputError:
        return InputError(f"{self._place}: {why}")

    def _condition(self, node: ast.expr) -> _Node:
        match node:
            case ast.BoolOp(op, values):
                join = np.minimum if isinstance(op, ast.And) else np.maximum
                return _joined(join, [self._condition(value) for value in values])
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(self._condition(operand))
            case ast.Compare(left, ops, comparators):
                pairs = zip(pairwise([left, *comparators]), ops, strict=True)
                return _joined(np.minimum, [self._comparison(a, op, b) for (a, b), op in pairs])
        raise self._error(f"{ast.unparse(node)!r} is not a comparison")

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> _Node:
        if isinstance(op, ast.In | ast.NotIn):
            if not isinstance(right, ast.Tuple | ast.List | ast.Set) or not right.elts:
                raise self._error("'in' needs a list of values in brackets")
            any_of = _joined(np.maximum, [self._comparison(left, ast.Eq(), e) for e in right.elts])
            return any_of if isinstance(op, ast.In) else _negated(any_of)
        if type(op) not in _COMPARISONS:
            raise self._error("compare with ==, not 'is'")
        first, second = self._side(left, right, op), self._side(right, left, op)

        def truth(values: Array) -> Array:
            a, b = first(values), second(values)
            return np.where(np.isnan(a) | np.isnan(b), 0.5, _COMPARISONS[type(op)](a, b))

        return truth

    def _levelled(self, node: ast.expr) -> Axis | None:
        """The axis that `node` names, if its levels have no numbers."""
        if not isinstance(node, ast.Name):
            return None
        if node.id not in self._axes:
            raise self._error(f"there is no axis {node.id!r}: {suggest(node.id, self._axes)}")
        axis = self._axes[node.id][1]
        return None if axis.numeric else axis

    def _side(self, node: ast.expr, other: ast.expr, op: ast.cmpop) -> _Node:
        if axis := self._levelled(node):
            if not axis.ordered and not isinstance(op, ast.Eq | ast.NotEq):
                raise self._error(f"the levels of {axis.name!r} have no order: use ==, != or in")
            if isinstance(other, ast.Name):
                raise self._error(f"compare {axis.name!r} with one of its levels, in quotes")
            column = self._axes[axis.name][0]
            return lambda values: values[:, column]
        if axis := self._levelled(other):
            levels = axis.levels or ()
            for index, level in enumerate(levels):
                if ast.unparse(node) == repr(level):
                    return lambda _: float(index)
            hint = suggest(ast.unparse(node), map(repr, levels)).replace('"', "")
            raise self._error(f"{ast.unparse(node)} is not a level of {axis.name!r}: {hint}")
        return self._number(node)

    def _number(self, node: ast.expr) -> _Node:
        match node:
            case ast.Constant(int() | float() as constant):
                number = np.float64(constant)
                return lambda _: number
            case ast.Name(name) if not self._levelled(node):
                return lambda values: values[:, self._axes[name][0]]
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _joined(_ARITHMETIC[type(op)], [self._number(left), self._number(right)])
            case ast.UnaryOp(sign, operand) if type(sign) in _ARITHMETIC:
                return _applied(_ARITHMETIC[type(sign)], self._number(operand))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                function, parts = _FUNCTIONS[name], [self._number(a) for a in arguments]
                if function.nin == 1 and len(parts) == 1:
                    return _applied(function, parts[0])
                if function.nin == 2 and len(parts) >= 2:
                    return _joined(function, parts)
        raise self._error(
            f"{ast.unparse(node)!r} is not a number: use numeric axes, + - * / // % **, "
            f"and {', '.join(_FUNCTIONS)}"
        )


def _joined(join: Callable[..., Any], parts: Sequence[_Node]) -> _Node:
    return lambda values: reduce(join, [part(values) for part in parts])


def _applied(function: Callable[..., Any], part: _Node) -> _Node:
    return lambda values: function(part(values))


def _negated(part: _Node) -> _Node:
    return lambda values: 1 - part(values)
