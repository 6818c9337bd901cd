"""What the model under test used on one sample of an Inspect log."""

import msgspec

from rademacher.io.logs.documents import Object, finite, objects, optional, shaped


class _Usage(msgspec.Struct):
    total_tokens: float | None = None
    total_cost: float | None = None
    """Absent unless Inspect was given the model's prices."""


def cache_uses(sample: Object, model: object, source: str) -> set[str]:
    """Return how a transcript's calls of a model used Inspect's cache: "read" or "write"."""
    events = objects(sample.get("events"), "a sample's events", source)
    return {str(e["cache"]) for e in events if e.get("cache") and e.get("model") == model}


def usage_of(sample: Object, spec: Object, source: str) -> Object:
    """Return a sample's cost, tokens and latency. Other models and roles are left out."""
    model = str(spec.get("model"))
    # Inspect counts nothing for a call that its cache answers.
    if sample.get("is_cached") or "read" in cache_uses(sample, model, source):
        return dict.fromkeys(("cost", "tokens", "latency"))
    by_model, by_role = (
        shaped(sample.get(key) or {}, dict[str, _Usage], f"{source}, a sample's {key}")
        for key in ("model_usage", "role_usage")
    )
    roles = optional(spec, "model_roles", dict, source)
    own = by_model.get(model, _Usage())
    tokens, cost = own.total_tokens or 0, own.total_cost
    for role, used in by_role.items():
        # A role that the same model plays is counted under the model too.
        if len(by_model) == 1 or optional(roles, role, dict, source).get("model") == model:
            tokens -= used.total_tokens or 0
            cost = None if cost is None else max(cost - (used.total_cost or 0), 0)
    return {
        "cost": finite(cost) if tokens > 0 else None,
        "tokens": finite(tokens) if tokens > 0 else None,
        "latency": finite(sample.get("total_time")),
    }
