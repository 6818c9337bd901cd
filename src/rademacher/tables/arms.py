"""Two runs on different examples, each as a table of its own."""

from collections.abc import Sequence
from dataclasses import replace

from rademacher.core.errors import InputError, counted, quote
from rademacher.tables.arrange import Cells
from rademacher.tables.roles import ScoreTable


def arm_table(tables: Sequence[ScoreTable], name: str) -> ScoreTable:
    """Return one run's rows, as a table with one column of scores. They need no ids."""
    each, own = next(
        (each, own) for each in tables for own, called in each.renamed.items() if called == name
    )
    table, roles = each.table, each.roles
    if roles.candidate is not None:
        table, own = table.keeping(roles.candidate, [own]), roles.scores[0]
    elif len(roles.scores) > 1:
        raise InputError(
            f"Each row of {table.name} has a score from both runs, which pairs them. Leave out "
            "--unpaired, or give each arm its own file, or its own rows with --candidate."
        )
    return ScoreTable(table, replace(roles, candidate=None), renamed={own: name})


def refuse_shared(old: Cells, new: Cells) -> None:
    """Refuse arms that have an example or a group in common. Row numbers name neither."""
    are_numbered = any(arm.inputs[0].roles.counts_rows for arm in (old, new))
    for role in ("group",) if are_numbered else ("group", "id"):
        if role not in old.examples or role not in new.examples:
            continue
        before, after = (arm.examples[role] for arm in (old, new))
        labels = before.levels.gather(before.codes).unique(maintain_order=True)
        shared = labels.filter(labels.is_in(after.levels.gather(after.codes).implode()))
        if len(shared):
            raise InputError(
                f"{quote(old.names[0])} and {quote(new.names[0])} share "
                f"{counted(len(shared), role)}, such as {quote(shared[0])}, so they are not "
                "separate arms. If the runs scored the same examples, leave out --unpaired. If "
                f"each arm numbers its own, give them different {role}s."
            )
