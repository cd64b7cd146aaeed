"""An option is described once, under `Args:` in a docstring. `help()`, the CLI and the manual read it there."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n        .*)*)", re.MULTILINE)


def description(documented: object) -> str:
    """The docstring up to its arguments."""
    return _text(documented).partition("\nArgs:")[0].strip()


def arguments(documented: object) -> dict[str, str]:
    section = _text(documented).partition("\nArgs:")[2]
    return {name: " ".join(text.split()) for name, text in _ARGUMENT.findall(section)}


def documents_arguments_of(settings: type) -> Callable[[F], F]:
    """Complete a function's `Args:` with those of its parameters that are fields of a settings class."""

    def decorate(function: F) -> F:
        code = function.__code__
        taken = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        lines = [f"    {name}: {text}" for name, text in arguments(settings).items() if name in taken]
        function.__doc__ = "\n".join([_text(function), *lines])
        return function

    return decorate


def _text(documented: object) -> str:
    return inspect.cleandoc(documented.__doc__ or "")
