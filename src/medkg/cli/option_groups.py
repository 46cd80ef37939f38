"""Lets several commands share one group of options, which Typer has no syntax for."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

Command = Callable[..., None]


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command by the options of a function.

    That function's parameters become options of the command, and the command receives its result.
    """

    def decorate(command: Command) -> Command:
        options = {name: _parameters(group) for name, group in groups.items()}

        @wraps(command)
        def call(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(
                    **{option.name: given.pop(option.name) for option in options[name]}
                )
            command(**given)

        parameters = [
            option.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for own in _parameters(command)
            for option in options.get(own.name, [own])
        ]
        vars(call)["__signature__"] = inspect.Signature(parameters)
        call.__annotations__ = {option.name: option.annotation for option in parameters}
        return call

    return decorate


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, eval_str=True).parameters.values())
