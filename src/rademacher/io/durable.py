"""A file that is replaced whole and durably, and only by a writer who knows what it holds."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from rademacher.core.errors import InputError, quote
from rademacher.core.files import drafts_of, write_files

LOCK_SECONDS = 10.0


class DurableFile:
    """A file with one writer: `replace` refuses it if someone else has written it since.

    The operating system's lock is held for one write, and so cannot outlive its process.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InputError(f"state must be the path of a file, not {quote(path)}.")
        self.name = os.fspath(path)
        # Fixed now, so that a later change of folder cannot move it, and links lead to one lock.
        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self._ours: tuple[bytes | None, ...] = (None,)
        if not os.path.isdir(self.path.parent):
            raise InputError(
                f"Cannot use {self.name}: there is no folder {self.path.parent}. Create it first."
            )
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise InputError(f"{self.name} is a folder or a device. Give the name of a file.")

    def read(self, size: int = -1) -> bytes | None:
        """Return the content, or its first bytes, or None if there is no file."""
        try:
            with self.path.open("rb") as file:
                return file.read(size)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None

    def expect(self, content: bytes) -> None:
        """Allow this content to be replaced."""
        self._ours = (content,)

    def replace(self, content: bytes) -> None:
        """Write the content. Whenever the machine stops, the file is the old one or the new."""
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            # A soft lock is a file, which a killed process would leave in the way.
            with FileLock(lock, timeout=LOCK_SECONDS, fallback_to_soft=False):
                found = self.read()
                if found not in self._ours:
                    raise self._second_writer("was removed" if found is None else "has changed")
                for draft in drafts_of(self.path):  # A killed writer may have left some.
                    draft.unlink()
                # Ctrl-C may come on either side of the rename.
                self._ours = (found, content)
                write_files({self.path: content})
                self._ours = (content,)
        except Timeout:
            raise self._second_writer("has been locked") from None
        except OSError as error:
            raise InputError(
                f"Cannot write {self.name}: {error.strerror}. What it held before is kept."
            ) from None

    def _second_writer(self, what: str) -> InputError:
        return InputError(
            f"{self.name} {what} since it was opened here, so nothing was written. It takes one "
            "writer at a time: stop any other, and open it again to go on from what it holds."
        )
