"""The Python-like expressions inside a formula, such as `log(x + 1)`, checked and named."""

import ast
import keyword
import re
from dataclasses import dataclass, field

from filbert.errors import InputError
from filbert.formula.functions import ADVICE, CONSTANTS, CONTRASTS, is_function

# Text within which brackets and operators mean nothing.
QUOTED = r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""

_PIECE = re.compile(QUOTED + r"|\w+|\^")
_KEYWORDS = {"and", "or", "not", "in", "True", "False", "None"}
_CONTAINERS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.List, ast.Tuple, ast.keyword)
_OPERATORS = (
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.BitAnd, ast.BitOr),
    *(ast.unaryop, ast.boolop, ast.Load),
    *(ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
)
MOST_DEPTH = 100


def _reference(column: str, written: str) -> ast.Name:
    node = ast.Name(id=written, ctx=ast.Load())
    vars(node)["column"] = column
    return node


def column_of(node: ast.AST) -> str | None:
    """Return the column that a node of a checked expression names, if it names one."""
    return getattr(node, "column", None)


@dataclass(frozen=True)
class Expression:
    """An expression that has passed the allow-list."""

    name: str
    columns: tuple[str, ...]
    tree: ast.expr = field(compare=False)

    @property
    def is_column(self) -> bool:
        """Whether it is a column and no more."""
        return column_of(self.tree) is not None

    @property
    def is_grouping(self) -> bool:
        """Whether it is a column, alone or as C(column)."""
        match self.tree:
            case ast.Call(ast.Name("C"), [only], []):
                return column_of(only) is not None
        return self.is_column

    @property
    def factor_column(self) -> str | None:
        """The column that it makes a factor of, as C(column, Sum) does."""
        match self.tree:
            case ast.Call(ast.Name("C"), [first, *_]):
                return column_of(first)
        return None

    @classmethod
    def of_column(cls, column: str) -> "Expression":
        """Refer to a column, whatever its name."""
        return cls(column, (column,), _reference(column, column))

    @classmethod
    def of_constants(cls, text: str) -> "Expression":
        """Read an expression that need not use a column."""
        reader = _Reader(text.strip())
        tree = reader.read(response=False)
        return cls(reader.text, (*reader.columns,), tree)

    @classmethod
    def parse(cls, text: str, *, response: bool = False) -> "Expression":
        """Read an expression. Backticks quote a column's name, and `^` is a power."""
        text = text.strip()
        if text.isidentifier():
            return cls.of_column(text)
        reader = _Reader(text)
        tree = reader.read(response)
        if (column := column_of(tree)) is not None:
            return cls.of_column(column)
        if not reader.columns:
            raise InputError(f"The formula's {text!r} uses no column.")
        name = ast.unparse(tree)
        return cls(name.replace(" ** ", " ^ ") if reader.caret else name, (*reader.columns,), tree)


def dotted(node: ast.AST) -> str | None:
    """Return a name such as `np.log` as text, or None for any other node."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.columns: dict[str, None] = {}
        self.caret = False
        self._written: dict[str, str] = {}

    def read(self, response: bool) -> ast.expr:
        try:
            tree = ast.parse(f"({_PIECE.sub(self._hide, self.text)}\n)", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"The formula's {self.text!r} is not a valid expression. Put a column's name in "
                "backticks if it has spaces or symbols."
            ) from None
        if response and isinstance(tree, ast.Call) and dotted(tree.func) in ("Surv", "between"):
            return self._check_arguments(tree, 0)
        return self._check(tree, 0)  # type: ignore[return-value]

    def _hide(self, match: re.Match[str]) -> str:
        """Stand in for a name that Python would refuse or respell."""
        piece = match[0]
        if piece == "^":
            self.caret = True
            return "**"
        plain = piece.isascii() and (piece in _KEYWORDS or not keyword.iskeyword(piece))
        if piece[0] in "'\"" or (plain and piece[0] != "`"):
            return piece
        stand_in = f"_hidden_{len(self._written)}_"
        self._written[stand_in] = piece
        return stand_in

    def _refuse(self, problem: str) -> InputError:
        return InputError(f"The formula's {self.text!r} {problem}")

    def _column(self, name: str) -> ast.Name:
        column = ".".join(self._as_written(part).strip("`") for part in name.split("."))
        self.columns[column] = None
        return _reference(column, self._as_written(name))

    def _as_written(self, name: str) -> str:
        return ".".join(self._written.get(part, part) for part in name.split("."))

    def _check(self, node: ast.AST, depth: int, *, contrast: bool = False) -> ast.AST:
        """Return the node with its columns marked, if all of it is allowed."""
        if depth > MOST_DEPTH:
            raise self._refuse(f"is nested more than {MOST_DEPTH} deep.")
        if name := dotted(node):
            return (
                node
                if name in CONSTANTS or (contrast and name in CONTRASTS)
                else self._column(name)
            )
        if isinstance(node, ast.Call):
            return self._check_call(node, depth)
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float | str | None):
            return node
        if not isinstance(node, _CONTAINERS + _OPERATORS):
            raise self._refuse(
                "is not allowed. Use columns, numbers, text, arithmetic, comparisons and functions "
                "such as log(); compute anything else as a column of the table."
            )
        for part, child in ast.iter_fields(node):
            if isinstance(child, list):
                setattr(node, part, [self._check(item, depth + 1) for item in child])
            elif isinstance(child, ast.AST):
                setattr(node, part, self._check(child, depth + 1, contrast=contrast))
        return node

    def _check_call(self, node: ast.Call, depth: int) -> ast.Call:
        name = dotted(node.func) or ""
        if not is_function(name):
            last = node.func.attr if isinstance(node.func, ast.Attribute) else name
            name, last = self._as_written(name), self._as_written(last)
            advice = ADVICE.get(name) or ADVICE.get(last.removeprefix("nan"))
            called = f"calls {name or last}(), which" if last else "makes a call that"
            advice = advice or "Compute it as a column of the table."
            raise self._refuse(f"{called} formulas do not allow. {advice}")
        return self._check_arguments(node, depth)

    def _check_arguments(self, node: ast.Call, depth: int) -> ast.Call:
        name = dotted(node.func)
        for argument in (k.arg or "**" for k in node.keywords):
            if argument.startswith(("_", "*")) or argument == "out":
                written = self._as_written(argument)
                raise self._refuse(f"passes the argument {written!r}, which is not allowed.")
        for parts, first in ((node.args, 1), (node.keywords, 0)):
            for k, part in enumerate(parts):
                parts[k] = self._check(part, depth + 1, contrast=name == "C" and k >= first)  # type: ignore[call-overload]
        return node
