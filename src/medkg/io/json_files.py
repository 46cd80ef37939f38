"""This module reads a JSON file and validates it against a type."""

from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from medkg.errors import InputError

T = TypeVar("T")


def read_json(path: Path, shape: type[T]) -> T:
    """Parse the file as the type `shape`, or raise an `InputError` that locates the fault."""
    try:
        return TypeAdapter(shape).validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text: save it in UTF-8") from error
    except ValidationError as error:
        first_error = error.errors()[0]
        location = "".join(f"[{step!r}]" for step in first_error["loc"])
        raise InputError(
            f"{path}{location and ', at ' + location}: {first_error['msg']}"
        ) from error
