"""A confusion matrix, which counts what was said against what was recognised."""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np

from asrkit.errors import AsrkitError
from asrkit.output.plots.canvas import Figure, plain


def plot_confusion(pairs: Iterable[tuple[Hashable, Hashable]], most: int = 20) -> Figure:
    """Draw a confusion matrix, to see which labels are taken for which.

    Parameters
    ----------
    pairs : iterable of (label, label)
        A true label and a recognised one, as from `align_words`. The label "" stands for none.
    most : int
        This many labels, those with the most errors, get a row and a column each. The others share one.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import asrkit
    >>> figure = asrkit.plot_confusion([("go", "go"), ("go", "no"), ("no", "")])
    >>> [label.get_text() for label in figure.axes[0].get_xticklabels()]
    ['go', 'no', '(none)']
    """
    if not (counts := Counter(pairs)):
        raise AsrkitError("There is nothing to compare.")
    errors: Counter[Hashable] = Counter()
    for (said, heard), count in counts.items():
        errors.update(dict.fromkeys((said, heard), count * (said != heard)))
    labels = [label for label, _ in errors.most_common() if label != ""]
    shown = sorted(labels[:most], key=lambda label: (len(str(label)) * str(label).isdigit(), str(label)))
    names = [*map(plain, shown), *["(other)"] * (len(labels) > most), *["(none)"] * ("" in errors)]
    places = {"": len(names) - 1} | {label: place for place, label in enumerate(shown)}
    table = np.zeros((len(names), len(names)), int)
    for (said, heard), count in counts.items():
        if said != heard or said in places:  # The cell of (other) against (other) counts only errors.
            table[places.get(said, len(shown)), places.get(heard, len(shown))] += count

    side = max(4.0, 1.5 + 0.3 * len(names))
    figure = Figure(side, side)
    axes = figure.subplots()
    right = np.diag(np.arange(len(names)) < len(shown))
    shades = np.sqrt(table / np.maximum(1, table.sum(axis=1, keepdims=True)))  # Rare errors must show too.
    for colours, hidden in (("Blues", ~right), ("Oranges", right)):
        axes.imshow(np.ma.masked_array(shades, hidden | (table == 0)), colours, vmin=0, vmax=1.1)
    for row, column in np.argwhere(table):
        colour = "white" if shades[row, column] > 0.7 else "black"
        axes.text(column, row, str(table[row, column]), ha="center", va="center", size=8, color=colour)
    axes.set_xticks(range(len(names)), names)
    for label in axes.get_xticklabels():
        label.set_rotation(90 if len(label.get_text()) > 2 else 0)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Recognised", ylabel="Said")
    return figure
