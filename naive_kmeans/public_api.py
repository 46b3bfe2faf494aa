"""The interactive behavior of the public API: `help`, tab completion and errors for wrong names."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, ClassVar, ParamSpec, TypeVar

from .equivalents import EQUIVALENT_BY_FOREIGN_NAME, format_equivalent_hint

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def wrap_public_function(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Give `function` a signature without annotations, and hints for foreign keyword arguments.

    `help` would expand NumPy's type aliases to over a thousand characters.
    """
    parameters = inspect.signature(function).parameters
    function_name = function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def call_function(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        for keyword in kwargs:
            if keyword not in parameters and (hint := format_equivalent_hint(f"{keyword}=")):
                raise TypeError(f"{function_name}() has no parameter {keyword!r}{hint}")
        return function(*args, **kwargs)

    call_function.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [parameter.replace(annotation=parameter.empty) for parameter in parameters.values()]
    )
    return call_function


def _select_listed_names(names: Iterable[str], public_names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith("_") or name in public_names]


class PublicClassMeta(type):
    """A metaclass that filters `dir(cls)`, which the standard REPL adds to its completions."""

    _public_names: tuple[str, ...]

    def __dir__(cls) -> list[str]:
        return _select_listed_names(super().__dir__(), cls._public_names)


class PublicClass(metaclass=PublicClassMeta):
    """A base class whose tab completion offers only `_public_names`, which the manual documents.

    The other attributes without an underscore are shared within the package.
    """

    _public_names: ClassVar[tuple[str, ...]] = ()

    def __dir__(self) -> list[str]:
        return _select_listed_names(super().__dir__(), self._public_names)

    if not TYPE_CHECKING:  # With `__getattr__`, a type checker would accept any attribute.

        def __getattr__(self, name: str) -> object:
            if EQUIVALENT_BY_FOREIGN_NAME.get(f".{name}", "")[1:] in self._public_names:
                hint = format_equivalent_hint(f".{name}")
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}{hint}")
            return object.__getattribute__(self, name)  # This raises the usual error.
