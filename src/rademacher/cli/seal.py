"""`rademacher seal`."""

from pathlib import Path
from typing import Annotated, Literal

import rademacher as rd
from rademacher.cli.common import DEFAULT_OUTPUT, INPUT, Output, Seed, keywords
from rademacher.core.errors import InputError
from rademacher.core.options import FirstLine


def seal(
    path: Annotated[Path, INPUT],
    /,
    *,
    search: Path,
    sealed: Path,
    share: float = 0.5,
    group: str | None = None,
    repeats: Literal["refuse", "together", "independent"] = "refuse",
    first_line: FirstLine | None = None,
    seed: Seed = None,
    output: Output = DEFAULT_OUTPUT,
) -> int:
    """Split examples into a part for any search, and a part that is used once.

    Parameters
    ----------
    path
        One record per example: JSON Lines, a JSON list, CSV, TSV or Parquet.
    search
        A new file for the records that the search may see.
    sealed
        A new file for the records that certify the search's pick.
    share
        The share for the search: 0.3 for a few settings, 0.7 if it learns much.
    group
        A column, such as a user or a document, whose rows stay together.
    repeats
        What to do with repeated ids and identical records: refuse them, keep them together, or
        take them as independent draws that are alike by chance.
    first_line
        Whether a text file's first line is a header or an example, where that is in doubt.
    """
    output.check([path])
    for report in output.output or ():
        if report.exists() or report.resolve() in (search.resolve(), sealed.resolve()):
            raise InputError(f"{report} would be overwritten by the report. Use another name.")
    return output.deliver(rd.seal(path, **keywords(seal, locals())))
