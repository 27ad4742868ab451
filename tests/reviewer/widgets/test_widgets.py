import math

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextDocumentFragment

from reviewer import theme
from reviewer.widgets import formats
from reviewer.widgets.controls import Number
from reviewer.widgets.plot import Plot
from reviewer.widgets.table import Column, Table
from reviewer.widgets.text import Text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (formats.percent(0.99999), ">99.99%"),
        (formats.percent(1), "100%"),
        (formats.percent(1e-7), "<0.01%"),
        (formats.percent(0.0042), "0.42%"),
        (formats.percent(math.nan), "–"),
        (formats.weight(-0.001), "+0.00"),
        (formats.weight(-3.5), "−3.50"),
        (formats.estimate(0.26), "0.3"),
        (formats.estimate(1234.5678), "1,235"),
        (formats.duration(59.9), "1 min"),
        (formats.duration(5400), "1.5 h"),
    ],
)
def test_number_formats(text, expected):
    assert text == expected


def test_markup_in_a_users_text_stays_text(show):
    typed = "Flat <B> 12 &amp; <img src=x>"
    label = show(Text(typed, tip=typed))
    assert label.sizeHint().width() >= label.fontMetrics().horizontalAdvance(typed)
    assert QTextDocumentFragment.fromHtml(label.toolTip()).toPlainText() == typed


def test_a_plot_takes_dollar_signs_and_log_axes(show):
    def paint(figure):
        axes = figure.subplots()
        axes.barh(["pay_$_2020_$", "age"], [10, 1000], label="pay_$_2020_$", log=True)
        axes.legend()

    plot = show(Plot("Pay"))
    plot.show_figure(paint)
    plot.draw()
    assert "1,000" in [label.get_text() for label in plot.figure.axes[0].get_xticklabels()]


def test_a_table_shows_numpy_scalars(show):
    table = show(Table("Counts", [Column("Count", lambda value: value)]))
    table.show_rows(np.array([7]))
    assert table.model().index(0, 0).data() == "7"


@pytest.mark.parametrize(("typed", "value"), [("0,5", 0.5), ("-2.25", -2.25), ("+3", 3)])
def test_a_number_as_people_type_it(show, qtbot, typed, value):
    box = show(Number("Cutoff", -99, 99, decimals=2))
    box.selectAll()
    qtbot.keyClicks(box, typed)
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert box.value() == value


def contrast(one, other):
    """The ratio that WCAG 2 defines."""

    def luminance(colour):
        channels = np.array(QColor(colour).getRgbF()[:3])
        linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    return max(luminance(one) / luminance(other), luminance(other) / luminance(one))


@pytest.mark.parametrize(("c", "least"), [(theme.LIGHT, 4.5), (theme.DARK, 4.5), (theme.CONTRAST, 7)])
def test_text_is_legible_in_every_theme(c, least):
    inks = c.text, c.muted, c.accent, c.match, c.nonmatch, c.review, c.good
    tints = c.selection, c.match_soft, c.nonmatch_soft, c.review_soft, c.good_soft
    pairs = [(ink, ground) for ink in inks for ground in (c.window, c.surface)]
    pairs += [(c.text, tint) for tint in tints] + [(c.on_accent, c.accent)]
    assert [pair for pair in pairs if contrast(*pair) < least] == []
