"""What F1 shows: the team's instructions, how to do the job in hand, and the window's words."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from reviewer import theme
from reviewer.state.workspace import ScreenName
from reviewer.widgets.controls import button
from reviewer.widgets.layout import MARGIN, STRETCH, column, row
from reviewer.widgets.rich_text import RichText, cell, escaped, plain, table

Section = tuple[str, dict[str, str]]  # a heading, and a sentence for each of some words

_STEPS: Section = "How Pairdesk works", {
    "Files": "Choose the files to link, or one to find its duplicates. Check what Pairdesk proposes, then "
    "link.",
    "Check": "Answer a few pairs. The first correct the model, and a random sample then measures its errors.",
    "Model": "Pairs above the upper cutoff are links, and pairs below the lower one are not. Drag the "
    "cutoffs to trade errors against review.",
    "Review": "Label the pairs in between. A label decides its own pair; refit, and labels improve the other "
    "pairs too.",
    "Team": "Share the review among clerks, check their work and settle their disagreements.",
    "Results": "Export the links and a report of the methods.",
    "Register": "Add next month's delivery, set rules, and choose the values of each person's row. It "
    "appears after the first export, or from the File menu.",
    "Find": "The box at the top (Ctrl+F) finds any record, and says why it did or did not link.",
    "Next step": "The blue button at the foot of a screen leads on. Its key is Ctrl+Enter.",
    "Saving": "Once the files are linked, everything is saved as you go.",
}  # fmt: skip
_REVIEWING: Section = "Reviewing", {
    "Your task": "Say whether the two records are the same person. Each button shows its key, and each "
    "verdict is saved at once.",
    "=  ≈  ≠": "The values agree, nearly agree, or differ. The letters that differ are underlined.",
    "∅": "One of the values is a placeholder, or cannot be read, so it counts as blank.",
    "Both": "With a rival in place: it and the record that it replaced are both this person.",
    "Search": "Spelling need not be exact. ↑ and ↓ try each record found; Tab leaves the box.",
    "Rivals": "Other records that might be the match instead. Read them before you say Match.",
    "Household": "Relatives share a surname and an address, so go by given names and ages.",
    "Unsure": "The records do not say enough. It is better than a guess; your supervisor will look.",
    "Refer": "Passes the pair to your supervisor. Add a note first to say why.",
    "Undo": "Takes back your last verdict or note, as far back as you like.",
}  # fmt: skip
_WORDS: Section = "Words (rest the mouse on any figure or setting for more)", {
    "Weight": "The evidence that two records are one person. Each 2.3 in natural logs, or 3.3 in bits, "
    "makes the odds ten times better. View › Weights in bits changes the unit.",
    "Blocking": "Only records that agree on something, such as a postcode and a year, are compared. Each "
    "such rule is a pass.",
    "Level": "How well two values agree: exactly, nearly, not at all, or one is blank.",
    "m and u": "How often a level occurs among matches (m), and among pairs of different people (u).",
    "Rivals": "Pairs that share a record which can link only once, and so compete.",
    "Could be relatives": "Takes back the weight of a shared surname and address, which people who live "
    "together share too.",
    "The model's own estimate": "An error rate that follows from the model's probabilities, and is right "
    "only if they are. A random sample, from Check or Error rates, measures the true one.",
    "Standard model": "Measures chance agreement on all pairs of the files, so your blocking does not bias "
    "it. Saved set-ups and reports call it anchored.",
    "Winkler's models": "Published models, for comparison. In i0 and i1 the fields are independent; in g0, "
    "g1 and g3 they depend on each other.",
    "Weight of labels, λ": "How far labels train the model, from 0 (not at all) to 1 (the most).",
    "Error on unseen labels": "How badly a fit predicts labels that were kept from it: the held-out loss.",
    "Ruling": "A supervisor's verdict, which outranks the clerks'.",
    "Known answer": "A pair with a ruling, mixed unmarked into batches to measure each clerk's accuracy.",
    "Kappa": "Agreement between clerks beyond chance: 1 is perfect, 0 is no better than guessing.",
}  # fmt: skip


class _Page(RichText):
    def __init__(self, instructions: str, sections: tuple[Section, ...]) -> None:
        super().__init__("Guide")
        self._instructions, self._sections = instructions, sections
        self.redraw()

    def markup(self) -> str:
        parts = []
        if self._instructions:
            tint = f"background-color:{theme.colours().match_soft}"
            parts += ["<h3>Your team's instructions</h3>", table([cell(plain(self._instructions), tint)], 8)]
        for heading, entries in self._sections:
            rows = (
                cell(f"<b>{escaped(word)}</b>", attributes='width="24%"') + cell(escaped(meaning))
                for word, meaning in entries.items()
            )
            parts += [f"<h3>{escaped(heading)}</h3>", table(rows)]
        return "".join(parts)


class Guide(QDialog):
    def __init__(self, parent: QWidget, place: ScreenName, instructions: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Help")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.page = _Page(instructions, (_REVIEWING,) if place == "review" else (_STEPS, _WORDS))
        self.setLayout(
            column(self.page, row(STRETCH, button("Close", self.accept)), grow=self.page, margin=MARGIN)
        )
        self.resize(min(theme.scaled(760), parent.width()), min(theme.scaled(620), parent.height() - 40))
