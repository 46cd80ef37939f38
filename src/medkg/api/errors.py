"""Keeps the API's promise that any failure which a user can act on is a `MedkgError`."""

from collections.abc import Callable
from functools import wraps
from inspect import isfunction
from typing import Any

from medkg.errors import StorageError


class ReportsStorageErrors:
    """In every public method of a subclass, an `OSError` becomes a `StorageError`."""

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isfunction(method) and not name.startswith("_"):
                setattr(cls, name, _reporting(method))


def _reporting(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise StorageError(f"{place}cannot be used: {error.strerror or error}") from error

    return call
