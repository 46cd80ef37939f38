"""This module writes files atomically, and keeps stored files private to their owner."""

import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_OTHER_USERS = stat.S_IRWXG | stat.S_IRWXO


@contextmanager
def atomic_write(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename it to `path` if the block succeeds.

    Only its owner can read a `private` file.
    """
    unfinished = path.with_name(f".{secrets.token_hex(8)}.unfinished")
    try:
        if private:
            unfinished.touch(0o600)
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def secure_home(home: Path) -> None:
    """Create the home if it is missing, and make it and its models private to their owner."""
    with suppress(OSError):  # a call that needs to write there reports the cause
        home.mkdir(0o700, parents=True, exist_ok=True)
        for path in (home, *home.glob("models/*/*.safetensors")):
            make_private(path)


def make_private(path: Path) -> None:
    """Remove other users' permissions, unless the path is a shared folder such as /tmp."""
    mode = path.stat().st_mode
    if mode & _OTHER_USERS and not mode & stat.S_ISVTX:
        path.chmod(stat.S_IMODE(mode) & ~_OTHER_USERS)
