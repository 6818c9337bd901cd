"""The limit from a class's growth function, put together from its two parts without a ledger."""

import math

from rademacher.inequalities.hypergeometric import limit_at, union_nats


def error_limit(errors, n, log_patterns, *, level):
    return limit_at(errors, n, nats=union_nats(n, log_patterns) - math.log(level))
