"""Every failure that a user can act on. Messages are one line and name the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class MedkgError(Exception):
    """The root of medkg's errors."""


class InputError(MedkgError):
    """A file, option or query cannot be used as given. Nothing was changed."""


class NotFoundError(MedkgError):
    """A name matches no entity, relation or space."""


class AmbiguousNameError(MedkgError):
    """A name matches several entities."""


class DatabaseError(MedkgError):
    """Neo4j cannot be reached, or holds something that medkg cannot work with."""


class LockedError(MedkgError):
    """Another writer holds the lease."""


class StorageError(MedkgError):
    """A file or folder, such as the home, cannot be read or written."""


class TrainingError(MedkgError):
    """An encoder or a training run failed. Nothing was published."""


@contextmanager
def writing(path: object, failure: type[Exception]) -> Iterator[None]:
    """For libraries that report a full disk by an exception of their own."""
    try:
        yield
    except failure as error:
        raise TrainingError(f"{path}: cannot be written: {error}") from error
