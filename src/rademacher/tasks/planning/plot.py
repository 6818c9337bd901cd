"""What each sample size would give."""

from matplotlib.axes import Axes

from rademacher.core.formatting import confidence
from rademacher.report.figure import ACCENT, MAIN, plain_log_ticks
from rademacher.report.phrases import about, percent
from rademacher.tasks.planning.result import AccuracyPlan, GapPlan, GatePlan


def margin_curve(plan: AccuracyPlan | GapPlan, ax: Axes) -> None:
    """Draw the margin against the number of examples, and mark the plan."""
    if isinstance(plan, AccuracyPlan):
        target, quantity, size = plan.epsilon, "Margin", f"{plan.n:,}"
    else:
        target, quantity, size = plan.gap, "Detectable gap", f"About {about(plan.n)}"
    ax.plot([point.n for point in plan.curve], [point.margin for point in plan.curve], color=MAIN)
    ax.plot(plan.n, target, "o", color=ACCENT)
    ax.axhline(target, color=ACCENT, linestyle="--", linewidth=1)
    ax.set_xscale("log")
    plain_log_ticks(ax.xaxis, (1, 3))
    ax.set(xlabel="Examples", ylabel=quantity, ylim=(0, None))
    ax.set_title(f"{size} examples reach {target:g}, at {confidence(plan.delta)}")
    ax.grid()


def passing_curve(plan: GatePlan, ax: Axes) -> None:
    """Draw an equal model's chance of passing against the size, and mark the plan and the pilot."""
    sizes, chances = [each.n for each in plan.curve], [100 * each.power for each in plan.curve]
    ax.plot(sizes, chances, color=MAIN)
    ax.axhline(100 * plan.power, color=ACCENT, linestyle="--", linewidth=1)
    ax.plot(plan.n, 100 * plan.power, "o", color=ACCENT, label="Plan")
    ax.plot(plan.pilot_n, 100 * plan.pilot_power, "s", color=MAIN, label="Pilot")
    ax.set_xscale("log")
    plain_log_ticks(ax.xaxis, (1, 3))
    ax.set(xlabel=plan._rows, ylabel="An equal model passes (%)", ylim=(-3, 103))
    size = f"About {about(plan.n)} {plan._rows.lower()}"
    ax.set_title(f"{size} let an equal model pass {percent(plan.power)} of the time")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    ax.grid()
