"""Labels that deserve a second look: those that the model doubts, and those that contradict each other."""

from functools import partial

from engine.pipeline.project.analysis import Analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.listing import ListedPair, contradictions, doubted_pairs, list_pairs
from engine.progress import Progress
from engine.review.events import IdPair, Verdict
from reviewer.screens.model.pairs import PairBrowser
from reviewer.state.workspace import Workspace
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import column, row
from reviewer.widgets.notice import Notice
from reviewer.widgets.reviewer_name import saved_name

_EMPTY = "No label is in doubt. Any that the model gives under a 5% chance show here until you rule on them."
_RULING = "Rule that the chosen pair is {}. A ruling outranks clerks' verdicts, and Review can change it."


class DoubtedPanel(PairBrowser):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _EMPTY)
        self.match = button("Match", partial(self._rule, "match"), tip=_RULING.format("one person"))
        self.nonmatch = button(
            "Not a match", partial(self._rule, "nonmatch"), tip=_RULING.format("two people")
        )
        self.second_look = button(
            "Review all",
            lambda: workspace.show_screen("review", [one.ids for one in self.table.rows]),
            tip="Open these pairs in Review. Such a label is often a slip, but the model errs too.",
        )
        self.contradictory, self.problem = Notice(), Notice(closable=True)
        listing = column(row(self.match, self.nonmatch, self.second_look, gap=4), self.table, gap=6)
        self._arrange(listing, self.contradictory, self.problem)

    def refresh(self) -> None:
        analysis = self.analysis
        self.workspace.fetch(self, lambda: list_pairs(analysis, doubted_pairs(analysis)), self._show_doubted)
        self.workspace.fetch((self, "chains"), partial(contradictions, analysis), self._show_contradictions)

    def _show_doubted(self, pairs: list[ListedPair]) -> None:
        self._show_list(pairs)
        for control in (self.match, self.nonmatch, self.second_look):
            control.setEnabled(bool(pairs))

    def _show_contradictions(self, groups: list[list[IdPair]]) -> None:
        message = (
            f"The labels contradict each other in {formats.counted(len(groups), 'group')} of records: match "
            "labels join two records that are labelled as different people. Until one is changed, the match "
            "labels win."
        )
        pairs = [pair for group in groups for pair in group]
        offer = "Look at these labels", lambda: self.workspace.show_screen("review", pairs)
        self.contradictory.say(message if groups else "", "warning", offer)

    def _rule(self, verdict: Verdict) -> None:
        name, chosen = saved_name(self.workspace.settings), self.table.current()
        if not name:
            offer = "Go to Review", lambda: self.workspace.show_screen("review")
            self.problem.say("A ruling carries your name. Give it on the Review screen first.", "info", offer)
        elif chosen is not None:

            def record(analysis: Analysis, progress: Progress) -> Analysis:
                id_a, id_b = chosen.ids
                record_labels(analysis.project.folder, name, [(id_a, id_b, verdict)], known=True)
                return with_latest_labels(analysis)

            self.problem.clear()
            self.workspace.change("", record, None, self.problem.error)
