"""This module defines the errors that a user can act on. Each message names the cause in a line."""

from collections.abc import Iterator
from contextlib import contextmanager


class MedkgError(Exception):
    """This is the base class of every error that medkg raises on purpose."""


class InputError(MedkgError):
    """A file, option or query cannot be used as given. Nothing was changed."""


class NotFoundError(MedkgError):
    """A name matches no entity, relation or space."""


class AmbiguousNameError(MedkgError):
    """A name matches several entities."""


class DatabaseError(MedkgError):
    """Neo4j cannot be reached, or holds something that medkg cannot work with."""


class LockedError(MedkgError):
    """Another job holds the lease, which lets only one job at a time write to the graph."""


class StorageError(MedkgError):
    """A file or folder, such as the home, cannot be read or written."""


class TrainingError(MedkgError):
    """An encoder or a training run failed. Nothing was published."""


@contextmanager
def writing(path: object, failure: type[Exception]) -> Iterator[None]:
    """Turn a library's own `failure` to write `path`, as on a full disk, into a `TrainingError`."""
    try:
        yield
    except failure as error:
        raise TrainingError(f"{path}: cannot be written: {error}") from error
