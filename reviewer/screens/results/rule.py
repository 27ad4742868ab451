"""The choice of a decision rule, and what it leads to."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from engine.decide.linkage import Cutoffs
from engine.decide.rules import RULE_MEANINGS, RULE_PARAMETERS, RULE_TITLES, Rule
from engine.pipeline.results.checking import is_checked
from engine.pipeline.results.decision import queue_rejected
from engine.pipeline.results.findings import Findings
from engine.pipeline.results.standing import KnownRate, known_rates
from reviewer import theme
from reviewer.screens.results.findings import FindingsPage, LiveFindings
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import Choice, Number, Stat, button
from reviewer.widgets.layout import Card, column, keep_room, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.rates import WAYS_OF_KNOWING, how_known, show_rate
from reviewer.widgets.text import Text, explain

_UNCHECKED = "Nobody has checked this result, so its errors may be far more than the model expects."
_WORKING = "Working it out…"
_OTHER_RULE = f"Not for this linkage. Choose {RULE_TITLES['cutoffs']} or {RULE_TITLES['f-score']}."


class Parameter(QWidget):
    """A captioned number; with a tick box if the rule can do without it."""

    def __init__(self, box: Number, tip: str, *, optional: bool = False) -> None:
        super().__init__()
        self.box, caption = box, box.accessibleName()
        self.tick = QCheckBox(caption) if optional else None
        label = self.tick or Text(caption)
        for widget in (box, label):
            explain(widget, tip)
        box.setFixedWidth(theme.scaled(76))
        if self.tick is not None:
            keep_room(box)
            box.hide()
            self.tick.toggled.connect(box.setVisible)
        self.setLayout(row(label, box, grow=label))

    def value(self) -> float | None:
        if self.tick is not None and not self.tick.isChecked():
            return None
        if self.box.suffix() == "%":
            return round(self.box.value() / 100, 9)
        return self.box.value() if self.box.decimals() else int(self.box.value())


def _parameters() -> dict[str, Parameter]:
    def share(caption: str, tip: str) -> Parameter:
        box = Number(caption, 0, 99.99, 1, decimals=3, step=0.1, suffix="%", trimmed=True)
        limits = "It is no guarantee. Unticked, that cutoff is the Model screen's."
        return Parameter(box, f"{tip} {limits}", optional=True)

    def positive(caption: str, value: float, tip: str, optional: bool = False) -> Parameter:
        box = Number(caption, 0.01, 100, value, decimals=3, step=0.1, trimmed=True)
        return Parameter(box, tip, optional=optional)

    usual = Rule()
    return {
        "false_match_rate": share(
            "Aim at false links",
            "Put the upper cutoff where the model expects this share of links to be false.",
        ),
        "missed_match_rate": share(
            "Aim at missed ones",
            "Put the lower cutoff where the model expects to miss this share after review.",
        ),
        "beta": positive("Favour more links, β", usual.beta, "Above 1 makes more links, below 1 surer ones."),
        "missed_link_loss": positive(
            "Cost of a missed link", usual.missed_link_loss, "Of leaving unlinked a record that has a match."
        ),
        "false_link_loss": positive(
            "Cost of a false link", usual.false_link_loss, "Of linking a record that has no match."
        ),
        "wrong_partner_loss": positive(
            "Cost of a mix-up", usual.wrong_partner_loss, "Of linking a record, but not to its match."
        ),
        "reject_loss": positive(
            "Cost of a review",
            0.1,
            "Leave a record to the clerks where either decision would cost more.",
            True,
        ),
        "k": Parameter(
            Number("Candidates added, k", 1, 1000, usual.k),
            "A record stays unlinked if having no match is as likely as its k likeliest candidates together.",
        ),
        "threshold": Parameter(
            Number("Least probability, T", 0, 0.999, usual.threshold, decimals=3, step=0.05, trimmed=True),
            "Only pairs that are likelier than this are linked.",
        ),
    }


class RulePanel(Card):
    def __init__(self, live: LiveFindings) -> None:
        self._live = live
        self.choice = Choice(
            "Decision rule", RULE_TITLES.items(), tip="How links are decided. Labels override any rule."
        )
        self.parameters = _parameters()
        self._meaning = Text(look="muted", wrap=True)
        super().__init__("How links are decided", self.choice, self._meaning, *self.parameters.values())
        self.choice.chosen.connect(self._choose)
        for parameter in self.parameters.values():
            parameter.box.valueChanged.connect(self._choose)
            if parameter.tick is not None:
                parameter.tick.toggled.connect(self._choose)
        self._show_rule()

    def _choose(self) -> None:
        self._show_rule()
        name = self.choice.value()
        used = {key: one.value() for key, one in self.parameters.items() if key in RULE_PARAMETERS[name]}
        self._live.set_rule(Rule(name, **used))  # type: ignore[arg-type]

    def _show_rule(self) -> None:
        name = self.choice.value()
        self._meaning.setText(RULE_MEANINGS[name])
        for key, parameter in self.parameters.items():
            parameter.setVisible(key in RULE_PARAMETERS[name])


def _how_far_known(found: Findings) -> tuple[KnownRate, bool]:
    """A sample describes cutoffs, so under another rule it says nothing of the links."""
    analysis, summary = found.analysis, found.summary
    assert summary is not None
    if cutoffs := summary["cutoffs"]:
        false = known_rates(analysis, Cutoffs(cutoffs["lower"], cutoffs["upper"]))[0]
    else:
        expected, known = (summary[key] for key in ("expected_false_matches", "known_nonmatches"))
        share = summary["expected_false_match_rate"]
        false = KnownRate(expected, share, by_known_nonmatches=known and known["false_match_rate"])
    return false, is_checked(analysis)


class RuleOutcomePanel(FindingsPage):
    def __init__(self, workspace: Workspace, live: LiveFindings) -> None:
        super().__init__(workspace, live)
        self.links = Stat("Links", "The pairs that this rule links, and the labelled matches.")
        self.undecided = Stat(
            "Still undecided",
            "Pairs that await a clerk. They are exported in a file of their own, not as links.",
        )
        self.false = Stat("False matches", "How many of the links the model expects to be wrong.")
        self.missed = Stat(
            "Not in the links",
            "How many true matches the model expects among the compared pairs that are not links. Those "
            "among the undecided pairs count too, since the exported links lack them.",
        )
        self._stats = self.links, self.undecided, self.false, self.missed
        grid = QGridLayout()
        for at, stat in enumerate(self._stats):
            grid.addWidget(stat, 0, at)
            grid.setColumnStretch(at, 1)
        self.basis = Text(_WORKING, "muted", wrap=True, tip=WAYS_OF_KNOWING)
        self.send = button(
            "Send undecided pairs to review",
            self._send,
            tip="Exporting does this too. No pair is sent twice.",
        )
        self.send.hide()
        self.unchecked = Notice()
        self.setLayout(column(Card("", grid, self.basis, self.send), self.unchecked, gap=6))
        live.rule_changed.connect(self._await_findings)

    def show_findings(self, found: Findings) -> None:
        summary, decision = found.summary, found.decision
        self.send.setVisible(bool(decision and len(decision.rejected)))
        if summary is None:
            for stat in self._stats:
                stat.show_value(formats.UNKNOWN)
            self.basis.setText(_OTHER_RULE if found.not_bayesian else found.obstacle)
            return
        self.links.show_value(formats.count(summary["links"]), f"{summary['links_by_label']:,} by label")
        self.undecided.show_value(formats.count(summary["undecided"]), "pairs for a clerk")
        for stat, kind, whole in ((self.false, "false", "links"), (self.missed, "unlinked", "matches")):
            stat.show_value(
                f"≈ {formats.estimate(summary[f'expected_{kind}_matches'])}",
                formats.expected_rate(summary[f"expected_{kind}_match_rate"], whole, found.analysis.doubt),
            )
        self.workspace.fetch(
            self, partial(_how_far_known, found), lambda known: self._describe(found, *known)
        )

    def _describe(self, found: Findings, false: KnownRate, is_checked: bool) -> None:
        summary = found.summary
        assert summary is not None
        lines = [f"From the {summary['probabilities']}."]
        if cutoffs := summary["cutoffs"]:
            lines = [f"At cutoffs {formats.weight(cutoffs['lower'])} and {formats.weight(cutoffs['upper'])}."]
        if summary["entities"] is not None:
            lines.append(f"{summary['files'][0]['records']:,} records form {summary['entities']:,} people.")
        show_rate(self.false, false, "links", found.analysis.doubt)
        lines.append(f"False: {how_known(false)}. Not in the links: the model's own estimate.")
        self.basis.setText(" ".join(lines))
        check = "Check it now", partial(self.workspace.show_screen, "check")
        self.unchecked.say("" if is_checked else _UNCHECKED, "warning", check)

    def _await_findings(self) -> None:
        self.basis.setText(_WORKING)
        self.send.hide()

    def _send(self) -> None:
        found = self.live.value
        if found is None or (decision := found.decision) is None:
            return

        def tell(count: int) -> None:
            message = (
                f"Sent {formats.counted(count, 'pair')} to review." if count else "All were sent before."
            )
            self.live.notice.say(message, "success", ("Review", lambda: self.workspace.show_screen("review")))

        self.live.act("Sending pairs to review", lambda *_: queue_rejected(found.analysis, decision), tell)
