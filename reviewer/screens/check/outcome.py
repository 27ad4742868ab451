"""What stands before and after the questions: the links so far, how far they can be trusted, and a button."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from engine.pipeline.project.analysis import Analysis, seen_pairs
from engine.pipeline.results.checking import (
    FEWEST_QUESTIONS,
    SAMPLE,
    effect_of_answers,
    is_checked,
    uses_saved_model,
)
from engine.pipeline.results.standing import KnownRate, known_rates
from reviewer import theme
from reviewer.state.projects import ERROR_RATES
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Stat, button
from reviewer.widgets.layout import MARGIN, STRETCH, Card, column, row, scrolling
from reviewer.widgets.notice import Notice
from reviewer.widgets.rates import WAYS_OF_KNOWING, how_both_are_known, show_rate
from reviewer.widgets.screen import AnalysisScreen
from reviewer.widgets.text import Text, set_look

_WHY = (
    "The model worked these links out from the files alone, and it can be wrong without knowing. Look at "
    f"about {FEWEST_QUESTIONS + SAMPLE} pairs, and say whether each is a match. Your first answers correct "
    "the model, and the rest measure its errors. It takes about three minutes, or longer while your answers "
    "keep changing the links. You can stop at any point."
)
_WHY_SAVED = (
    "A saved model scored these records, and may suit them less than those it was fitted to. Look at "
    f"{SAMPLE} random pairs to measure its errors. The model stays as it is."
)
_UNFINISHED = "It is checked once enough randomly drawn pairs have a Match or a Not a match."
_NO_PAIRS = "No pair was worth comparing, so there is nothing to check. Look at the set-up under Files."
_RULED_OUT = "The sample found more errors than the model expects. More answers should correct it."


@dataclass(frozen=True)
class _Found:
    is_checked: bool
    answered: int
    effect: str
    rates: tuple[KnownRate, KnownRate]


def _find(analysis: Analysis) -> _Found:
    rates = known_rates(analysis, analysis.cutoffs)
    return _Found(is_checked(analysis), len(seen_pairs(analysis)), effect_of_answers(analysis), rates)


class CheckOutcome(AnalysisScreen):
    def __init__(self, workspace: Workspace, start: Callable[[int | None], object]) -> None:
        """`start` gets the number of answers so far if the check is done, and more questions are wanted."""
        super().__init__(workspace)
        self._found: _Found | None = None
        self.title, self.why = Text(look="title"), Text(wrap=True)
        self.links, self.false, self.missed = (
            Stat("Links"),
            Stat("False matches"),
            Stat("Missed after review"),
        )
        self.known, self.warning = Text(look="muted", wrap=True, tip=WAYS_OF_KNOWING), Notice(brief=True)
        self.start = button("Start the check", lambda: start(self._answered_if_done()), "primary")
        self.go_on = button("Next: the cutoffs", partial(workspace.show_screen, "model"))
        self.measure = button(
            "Measure more closely", partial(workspace.show_screen, "model", ERROR_RATES), "quiet"
        )
        figures = row(self.links, self.false, self.missed, STRETCH, gap=3 * MARGIN)
        card = Card("", self.title, self.why, figures, self.known, self.warning)
        card.body.setSpacing(MARGIN)
        card.setMaximumWidth(theme.scaled(760))
        centred = row(STRETCH, card, STRETCH)
        centred.setStretch(1, 100)
        self._buttons = row(self.start, self.go_on, self.measure, STRETCH)
        card.body.addLayout(self._buttons)
        self.setLayout(column(scrolling(column(STRETCH, centred, STRETCH, STRETCH))))
        self.setFocusProxy(self.start)

    def refresh(self) -> None:
        self.workspace.fetch(self, partial(_find, self.analysis), self._show, self.warning.error)

    def _answered_if_done(self) -> int | None:
        return self._found.answered if self._found and self._found.is_checked else None

    def _show(self, found: _Found) -> None:
        analysis, done, self._found = self.analysis, found.is_checked, found
        tally = analysis.ranking.tally(analysis.cutoffs)
        self.title.setText("Checked" if done else "Linked, but not checked yet")
        answers = f"{formats.counted(found.answered, 'pair')} answered. {found.effect}".strip()
        why = f"{answers} {_UNFINISHED}" if found.answered else _WHY
        if uses_saved_model(analysis) and not done:
            why = _WHY_SAVED
        self.why.setText(answers if done else why if len(analysis.pairs) else _NO_PAIRS)
        self.links.show_value(formats.count(tally.links))
        for stat, rate, whole in zip(
            (self.false, self.missed), found.rates, ("links", "matches"), strict=True
        ):
            show_rate(stat, rate, whole, analysis.doubt)
        self.known.setText(how_both_are_known(*found.rates))
        is_worse = any(
            one.is_disputed or (one.is_measured and one.sample and one.sample.errors_seen)
            for one in found.rates
        )
        self.warning.say(_RULED_OUT if is_worse else next(iter(analysis.warnings), ""), "warning")
        caption = "Go on with the check" if found.answered else "Start the check"
        self.start.setText(f"Answer {FEWEST_QUESTIONS} more" if done else caption)
        self.start.setEnabled(len(analysis.pairs) > 0)
        self.go_on.setText("Next: the cutoffs" if done else "Skip for now")
        self.measure.setVisible(done)
        first, second = (self.go_on, self.start) if done and not is_worse else (self.start, self.go_on)
        set_look(first, "primary")
        set_look(second, "plain")
        if self.focusProxy() is not first:
            had_focus = self.isAncestorOf(self.window().focusWidget())
            self._buttons.insertWidget(0, first)
            self.setTabOrder(first, second)
            self.setFocusProxy(first)
            if had_focus:
                first.setFocus()
