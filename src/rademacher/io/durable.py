"""A file that is replaced whole and durably, and only by a writer who knows what it holds."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rademacher.core.errors import InputError, quote
from rademacher.core.files import drafts_of, write_files
from rademacher.core.flags import as_given

LOCK_SECONDS = 10.0


class DurableFile:
    """A file with one writer: `replace` refuses it if someone else has written it since.

    `append` adds to a journal beside the file, which the next `replace` removes.
    The operating system's lock is held for one write, and so cannot outlive its process.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InputError(f"{as_given('state')} must be the path of a file, not {quote(path)}.")
        self.name = os.fspath(path)
        # Fixed now, so that a later change of folder cannot move it, and links lead to one lock.
        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self._ours: tuple[bytes | None, ...] = (None,)
        self._journal = self.path.with_name(f".{self.path.name}.journal")
        self._journal_bytes = 0
        if not os.path.isdir(self.path.parent):
            raise InputError(
                f"Cannot use {self.name}: there is no folder {self.path.parent}. Create it first."
            )
        if os.path.exists(self.path) and not os.path.isfile(self.path):
            raise InputError(f"{self.name} is a folder or a device. Give the name of a file.")

    def read(self, size: int = -1) -> bytes | None:
        """Return the content, or its first bytes, or None if there is no file."""
        return self._read(self.path, size)

    def expect(self, content: bytes) -> list[bytes]:
        """Allow this content to be replaced, and return its journal's lines. Any may be torn."""
        journal = self._read(self._journal) or b""
        self._ours, self._journal_bytes = (content,), len(journal)
        return journal.splitlines()

    def replace(self, content: bytes) -> None:
        """Write the content. Whenever the machine stops, the file is the old one or the new."""
        with self._writing() as found:
            # Ctrl-C may come on either side of the rename.
            self._ours = (found, content)
            write_files({self.path: content})
            self._journal.unlink(missing_ok=True)
            self._ours, self._journal_bytes = (content,), 0

    def append(self, line: bytes) -> None:
        """Add a line to the journal of a file that this writer has replaced."""
        with self._writing():
            self._journal_bytes += len(line) + 1
            if not self._journal.exists():
                write_files({self._journal: b""}, mode=stat.S_IMODE(self.path.stat().st_mode))
            with self._journal.open("ab") as journal:
                journal.write(line + b"\n")
                journal.flush()
                os.fsync(journal.fileno())

    def _read(self, path: Path, size: int = -1) -> bytes | None:
        try:
            with path.open("rb") as file:
                return file.read(size)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None

    @contextmanager
    def _writing(self) -> Iterator[bytes | None]:
        """Hold the lock, and yield the file's content if no one else has written since."""
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            # A soft lock is a file, which a killed process would leave in the way.
            with FileLock(lock, timeout=LOCK_SECONDS, fallback_to_soft=False):
                found = self.read()
                if found not in self._ours:
                    raise self._second_writer("was removed" if found is None else "has changed")
                if found is None:  # A new file must not inherit the journal of a deleted one.
                    self._journal.unlink(missing_ok=True)
                if self._journal.exists() and self._journal.stat().st_size > self._journal_bytes:
                    raise self._second_writer("has changed")
                for draft in drafts_of(self.path):  # A killed writer may have left some.
                    draft.unlink()
                yield found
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
