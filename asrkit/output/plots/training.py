"""The objective and the size of a model, iteration by iteration."""

from itertools import cycle, groupby

from asrkit.errors import AsrkitError
from asrkit.model import Model
from asrkit.output.plots.canvas import COLOURS, Figure

_SCALES = {
    ("mono", "tri"): "Log-likelihood of a frame",
    ("lda", "sat"): "Log-likelihood after LDA",
    ("mmi",): "Expected share in\nthe right state",
}
"""The stages whose objectives are on one scale, and so share a panel, with the title of that panel."""


def plot_training(model: Model) -> Figure:
    """Draw the objective and the number of Gaussians at each iteration, to see whether training converged.

    Parameters
    ----------
    model : Model
        A trained model, which holds the history of its training.

    Returns
    -------
    matplotlib.figure.Figure
    """
    numbered = list(enumerate(model.history, 1))
    panels = {title: [each for each in numbered if each[1].stage in stages] for stages, title in _SCALES.items()}
    if not (panels := {title: points for title, points in panels.items() if points}):
        raise AsrkitError("The model has no record of its training.")
    figure, colours = Figure(10, 4.6), cycle(COLOURS)
    widths = [max(len(points), 20) for points in panels.values()]
    grid = figure.subplots(2, len(panels), squeeze=False, sharex="col", width_ratios=widths, height_ratios=[3, 1])
    most = max(point.gaussians for point in model.history)
    for (title, points), objective, size in zip(panels.items(), *grid, strict=True):
        for stage, group in groupby(points, key=lambda each: each[1].stage):
            numbers, iterations = zip(*group, strict=True)
            colour = next(colours)
            objective.plot(numbers, [each.objective for each in iterations], ".-", color=colour, label=stage)
            size.bar(numbers, [each.gaussians for each in iterations], color=colour)
        if stage == "mmi":
            objective.yaxis.set_major_formatter("{x:.1%}")
        objective.set_title(title, size=11)
        objective.legend(loc="lower right", frameon=False)
        objective.grid(alpha=0.25)
        size.set(xlabel="Iteration", ylim=(0, 1.05 * most))
        size.locator_params("x", integer=True, nbins=5)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
    grid[1, 0].set_ylabel("Gaussians")
    return figure
