"""This module validates options dataclasses and looks up recipes of training settings."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

from medkg.errors import InputError

T = TypeVar("T")


def check_fields(options: Any, positive: Iterable[str]) -> None:
    """Check a dataclass's `Literal` fields, and that those named in `positive` are above zero."""
    for field in fields(options):
        choices = get_args(field.type)
        if get_origin(field.type) is Literal and getattr(options, field.name) not in choices:
            raise InputError(f"{field.name} must be {' or '.join(map(repr, choices))}")
    for name in positive:
        if (value := getattr(options, name)) is not None and not value > 0:
            raise InputError(f"{name} must be above zero")


def preset(presets: Mapping[str, T], recipe: str | T, **changes: Any) -> T:
    """Return a recipe, given as an object or by name, with the `changes` that are not None."""
    if isinstance(recipe, str) and recipe not in presets:
        raise InputError(f"unknown recipe {recipe!r}: use {' or '.join(presets)}")
    chosen: Any = presets[recipe] if isinstance(recipe, str) else recipe
    changed: T = replace(chosen, **{key: new for key, new in changes.items() if new is not None})
    return changed
