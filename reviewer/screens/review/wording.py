"""The sentences of the Review screen."""

from engine.review.view import VERDICT_WORDS, DeskView, Safety
from reviewer.widgets import formats

_MARKS = {"match": "✓", "nonmatch": "✗", "unsure": "?", "refer": "→"}
TOO_SOON = "A key came before the screen was ready, and was not counted. Press it again."


def progress(view: DeskView) -> str:
    standing = view.standing
    if view.unlinked is not None:
        return f"{formats.counted(view.unlinked[1], 'unlinked record')} left  ·  {standing.done:,} done today"
    left = f"{standing.left:,} left"
    parts = [f"Batch {standing.batch}: {left} of {standing.size:,}" if standing.batch else left]
    if standing.seconds_per_pair and standing.left:
        parts.append(f"about {formats.duration(standing.left * standing.seconds_per_pair)} to go")
    return "  ·  ".join([*parts, f"{standing.done:,} done today"])


def last_verdict(view: DeskView) -> str:
    if view.last is None:
        return ""
    verdict, texts = view.last.verdict, view.last.texts
    said = f"{_MARKS[verdict]} {VERDICT_WORDS[verdict]}"
    return f"Last: {said}, {texts[0]} and {texts[1]}. {view.last.remark}".strip()


def occasion(view: DeskView, match_key: str) -> str:
    said = "; ".join(
        f"{label.reviewer}{' ruled' if label.ruling else ''}: {VERDICT_WORDS[label.verdict]}"
        for label in view.verdicts
    )
    so_far = f" So far, {said}." if said else ""
    if view.occasion in ("rival", "search"):
        which = "A record that you found" if view.chosen_rival is None else f"Rival {view.chosen_rival + 1}"
        return f"{which} is in place.{so_far} {match_key} links these two; Esc goes back."
    if view.occasion == "second look":
        effect = "Your verdict will be a ruling" if view.is_ruling else "A new verdict replaces yours"
        every = "" if view.asks_about is None else " “None of these” answers for the rivals too."
        return f"Second look.{so_far} {effect}; Esc goes on.{every}"
    if view.unlinked is not None and view.card is not None:
        return (
            f"The {'right' if view.unlinked[0] else 'left'} record has no link. Beside it is the one "
            "most like it. Read the rivals, or search, before you say that none is found."
        )
    if view.asks_about is not None:
        ours, theirs = ("right", "left") if view.asks_about else ("left", "right")
        return (
            f"Which record, if any, is the same as the {ours} one? Read the rivals too. {match_key} chooses "
            f"the one on the {theirs}; a number tries a rival; “None of these” rules them all out."
        )
    if view.one_cluster:
        return "These are taken for one person now. “Not a match” parts the lone record from the rest."
    if mates := sum(map(len, view.mates)):
        return f"Each side is one person so far. {match_key} makes all {mates + 2:,} records one."
    return ""


def held(concern: str, analyst: bool) -> str:
    return f"{concern} It will {'wait for your ruling, under Team' if analyst else 'go to the supervisor'}."


def footnotes(view: DeskView) -> str:
    lines = [f"Note by {note.reviewer}: {note.text}" for note in view.notes]
    if view.score is not None:
        lines.insert(
            0, f"Weight {formats.weight(view.score[0])}, chance of a match {formats.percent(view.score[1])}"
        )
    return "\n".join(lines)


def safety(state: Safety, offline: bool) -> str:
    parts = []
    if state.trouble:
        waits = "waits" if state.spooled == 1 else "wait"
        parts.append(
            f"The {'batch file’s' if offline else 'project’s'} folder {state.trouble}. "
            f"{formats.counted(state.spooled, 'label')} {waits} safely on this computer, to be sent when the "
            "folder is back or when you next open it here. You can keep working."
        )
    if state.damage:
        more = f" So were {len(state.damage) - 1:,} more lines." if len(state.damage) > 1 else ""
        parts.append(f"{state.damage[0]}{more} Every other label is safe; tell the analyst.")
    return " ".join(parts)


def finished(view: DeskView, analyst: bool) -> str:
    parts = [f"You gave {formats.counted(view.standing.done, 'answer')} today."] if view.standing.done else []
    if view.standing.batches_wait:
        parts.append("The batches that are left are for other people.")
    if analyst and view.awaiting_ruling:
        parts.append(f"{formats.counted(view.awaiting_ruling, 'pair')} still to rule on, under Team.")
    if view.answers_file is not None:
        parts.append(f"Send this file to the analyst:\n{view.answers_file}")
    elif analyst:
        parts.append("Refit the model with the labels, or add sampled pairs to measure the error rates.")
    else:
        parts.append("New pairs appear here by themselves when the analyst adds them.")
    return " ".join(parts)
