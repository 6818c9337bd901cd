"""Writing files whole: each is drafted beside its target, and then renamed into place."""

import os
import secrets
import stat
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from rademacher.core.errors import InputError

Content = bytes | Callable[[Path], None]
"""A file's bytes, or a function that writes them to the path that it is given."""

_RENAME_PAUSES = (0.01, 0.05, 0.25, 1.0)


def write_files(
    contents: Mapping[Path, Content], *, overwrite: bool = True, mode: int = 0o666
) -> None:
    """Write every file, or after an error or Ctrl-C leave them all as they were.

    Even a kill leaves each file whole, old or new. The renames follow the order of `contents`, so
    once the last file is new, all are. A replaced file keeps its mode, and a new one gets `mode`.
    """
    if not contents:
        return
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    drafts: dict[Path, Path] = {}
    try:
        with ExitStack() as cleanup:
            for path, target in targets.items():
                drafts[path] = _draft_name(target, cleanup)
                _write_draft(drafts[path], contents[path], target, mode)
            last = drafts[path]
            for path, target in targets.items():
                backup = _draft_name(target, cleanup)
                if not overwrite:
                    # Claiming the name fails if another program has taken it meanwhile.
                    target.touch(mode, exist_ok=False)
                if not (overwrite and target.exists()):
                    cleanup.callback(_undo, last, target, None)
                elif drafts[path] != last:
                    # A copy, so that the old file has its name until the new one takes it.
                    _write_draft(backup, target.read_bytes(), target, mode)
                    cleanup.callback(_undo, last, target, backup)
                _rename(drafts[path], target)
    except OSError as error:
        reason = error.strerror or error
        raise InputError(f"Cannot write {path}: {reason}. No file was changed.") from None
    for folder in {target.parent for target in targets.values()}:
        # This makes the renames durable. Windows and some network drives cannot sync a folder.
        with suppress(OSError):
            _sync(folder, os.O_RDONLY)


def drafts_of(path: Path) -> Iterator[Path]:
    """Yield the drafts of a file that a running or a killed writer has left."""
    target = Path(os.path.realpath(path))
    return target.parent.glob(f"{_draft_prefix(target)}*.part")


def check_folder(path: Path) -> None:
    """Refuse a path whose folder does not exist."""
    if not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")


def _draft_prefix(target: Path) -> str:
    # The name itself may be too long to add to.
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"


def _draft_name(target: Path, cleanup: ExitStack) -> Path:
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}.part")
    cleanup.callback(_remove, draft)
    return draft


def _write_draft(draft: Path, content: Content, target: Path, mode: int) -> None:
    old_mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    # A private file's new content is never open to others, even for a moment.
    draft.touch(mode if old_mode is None else 0o600, exist_ok=False)
    if isinstance(content, bytes):
        draft.write_bytes(content)
    else:
        content(draft)
    _sync(draft, os.O_RDWR)
    if old_mode is not None:
        draft.chmod(old_mode)


def _undo(last_draft: Path, target: Path, backup: Path | None) -> None:
    """Put a target back as it was, unless the last draft was renamed, which ends the write."""
    if not last_draft.exists():
        return
    if backup is None:
        _remove(target)
    else:
        _rename(backup, target)


def _remove(path: Path) -> None:
    if os.path.exists(path):
        path.unlink()


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _rename(draft: Path, target: Path) -> None:
    """Rename a file, waiting a little while Windows refuses because a reader has it open."""
    for pause in _RENAME_PAUSES:
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(pause)
    return os.replace(draft, target)
