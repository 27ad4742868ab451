"""The audit trail as tables: who or what decided each link, and everything that reviewers did."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from engine.decide.linkage import DecidedPairs
from engine.plural import counted
from engine.review.acceptance import BandTest
from engine.review.events import Batch, IdPair, Label, Note, Reveal, Undo
from engine.review.ledger import Ledger, in_time_order
from engine.spec.rules import rule_name
from engine.store.erasures import Erasure
from engine.store.project import State

_LABEL_COLUMNS = ("decided_by", "reviewers", "decided_at", "fit", "superseded", "notes")
_EVENT_COLUMNS = (
    "id_a",
    "id_b",
    "event",
    "value",
    "standing",
    "reviewer",
    "time",
    "via",
    "batch",
    "fit",
    "event_id",
    "ended_by",
)
_BAND_TYPES = {
    "band": pa.int64(), "claim": pa.string(), "low": pa.float64(), "high": pa.float64(), "fit": pa.string(),
    "band_size": pa.int64(), "sample_size": pa.int64(), "read": pa.int64(), "errors": pa.int64(),
    "allowed_errors": pa.int64(), "tolerance": pa.float64(), "risk": pa.float64(), "decision": pa.string(),
    "decided_by": pa.string(), "decided_at": pa.string(),
}  # fmt: skip


def standing_of(ledger: Ledger, label: Label) -> str:
    pair = label.id_a, label.id_b
    if label.id in ledger.undone:
        return (
            "withdrawn"
            if any(undo.withdraws and label.id in undo.undoes for undo in ledger.live(Undo))
            else "undone"
        )
    if label.id in ledger.set_aside:
        return "set aside"
    if label not in ledger.standing(pair):
        return "superseded"
    if label in ledger.deciding(pair):
        return "standing"
    return "upheld" if label.verdict == ledger.status(pair) else "overruled"


def links_table(
    links: DecidedPairs,
    ids: tuple[pa.ChunkedArray, pa.ChunkedArray],
    ledger: Ledger,
    state: State,
    bands: list[BandTest],
    labelled: Iterable[int],
) -> pa.Table:
    """The audit table of links, with who or what decided each.

    `labelled` lists the links that reviewers have touched; all others were decided by the model alone.
    """
    count = len(links)
    id_a, id_b = ids[0].take(links.a), ids[1].take(links.b)
    values = ("model", "", state.saved_at.replace("+00:00", "Z"), state.fit, "", "")
    text = {name: np.full(count, value, object) for name, value in zip(_LABEL_COLUMNS, values, strict=True)}
    band, by_model = np.zeros(count, np.int64), ~links.by_label
    for at, rule in enumerate(state.spec.rules):
        text["decided_by"][links.rule == at] = f"{rule_name(at)}: {rule}"
        by_model &= links.rule != at
    for number, test in enumerate(bands, 1):
        sample, decision = test.sample, test.decision
        if decision and decision.accepted and sample.claim == "match" and sample.fit == state.fit:
            inside = (
                by_model & (links.weight > np.float32(sample.low)) & (links.weight <= np.float32(sample.high))
            )
            band[inside] = number
            for name, value in (
                ("decided_by", "accepted band"),
                ("reviewers", decision.reviewer),
                ("decided_at", decision.time),
            ):
                text[name][inside] = value
    for at in labelled:
        for name, value in _by_reviewers(
            ledger, (id_a[at].as_py(), id_b[at].as_py()), links.by_label[at]
        ).items():
            text[name][at] = value
    return pa.table(
        {
            "id_a": id_a,
            "id_b": id_b,
            "weight": pa.array(links.weight.round(4), from_pandas=True),
            "probability": links.probability.round(6),
            **{name: pa.array(column, pa.string()) for name, column in text.items()},
            "upper_cutoff": np.full(count, state.cutoffs.upper),
            "band": pa.array(band, mask=band == 0),
        }
    )


def _by_reviewers(ledger: Ledger, pair: IdPair, by_label: bool) -> dict[str, str]:
    """The audit columns of a link that reviewers have touched.

    Where the model made the link, any verdicts that it has are unresolved, and are listed as such.
    """
    deciding = in_time_order(ledger.deciding(pair)) if by_label else []
    others = [label for label in in_time_order(ledger.history(pair)) if label not in deciding]
    fates = (standing_of(ledger, label).replace("standing", "unresolved") for label in others)
    found = {
        "superseded": "; ".join(
            f"{label.verdict} by {label.reviewer} at {label.time} ({fate})"
            for label, fate in zip(others, fates, strict=True)
        ),
        "notes": "; ".join(f"{note.reviewer}: {note.text}" for note in ledger.notes(pair)),
    }
    if not deciding:
        return found
    return found | {
        "decided_by": "ruling" if deciding[0].ruling else "label",
        "reviewers": "; ".join(dict.fromkeys(label.reviewer for label in deciding)),
        "decided_at": deciding[-1].time,
        "fit": deciding[-1].fit,
    }


def events_table(ledger: Ledger, erasures: Iterable[Erasure] = ()) -> pa.Table:
    """Every verdict, note and reveal on any pair, linked or not, and every erasure."""
    numbers = {batch.id: str(batch.number) for batch in ledger.every(Batch)}
    ended_by = {id: label for label in ledger.live(Label) for id in label.supersedes}
    ends: dict[str, Label | Undo] = {
        **ended_by,
        **{id: undo for undo in ledger.live(Undo) for id in undo.undoes},
    }
    events: list[Label | Note | Reveal] = [*ledger.every(Label), *ledger.every(Note), *ledger.every(Reveal)]
    rows = []
    for event in in_time_order(events):
        row = {
            "id_a": event.id_a,
            "id_b": event.id_b,
            "reviewer": event.reviewer,
            "time": event.time,
            "event_id": event.id,
        }
        if isinstance(event, Label):
            row |= {
                "event": "ruling" if event.ruling else "verdict",
                "value": event.verdict
                + " (both)" * event.duplicate
                + (event.concern and f" ({event.concern})"),
                "via": event.via,
            }
            row |= {
                "standing": standing_of(ledger, event),
                "batch": numbers.get(event.batch, ""),
                "fit": event.fit,
            }
        elif isinstance(event, Note):
            row |= {
                "event": "note",
                "value": event.text,
                "standing": "undone" if event.id in ledger.undone else "standing",
            }
        else:
            row |= {"event": "reveal", "value": ", ".join(event.fields)}
        if end := ends.get(event.id):
            row["ended_by"] = f"{end.reviewer} at {end.time}"
        rows.append(row)
    for undo in in_time_order(one for one in ledger.every(Undo) if one.withdraws):
        end = ends.get(undo.id)
        rows.append(
            {
                "event": "withdrawal",
                "value": f"{counted(len(undo.undoes), 'verdict')} of {undo.withdraws}",
                "standing": "reversed" if end else "standing",
                "reviewer": undo.reviewer,
                "time": undo.time,
                "event_id": undo.id,
                "ended_by": f"{end.reviewer} at {end.time}" if end else "",
            }
        )
    rows += [
        {
            "event": "erasure",
            "value": counted(one.records, "record"),
            "reviewer": one.analyst,
            "time": one.time,
            "event_id": one.id,
        }
        for one in erasures
    ]
    return pa.table(
        {name: pa.array([row.get(name, "") for row in rows], pa.string()) for name in _EVENT_COLUMNS}
    )


def bands_table(bands: list[BandTest]) -> pa.Table:
    rows: list[dict[str, Any]] = []
    for number, test in enumerate(bands, 1):
        sample, decision = test.sample, test.decision
        row = {name: getattr(sample, name, None) for name in _BAND_TYPES}
        row |= {
            "band": number,
            "sample_size": len(sample.pairs),
            "read": test.read,
            "errors": test.errors,
            "decision": "open",
        }
        if decision is not None:
            row |= {"decision": "accepted" if decision.accepted else "rejected", "errors": decision.errors}
            row |= {"decided_by": decision.reviewer, "decided_at": decision.time}
        rows.append(row)
    return pa.Table.from_pylist(rows, pa.schema(_BAND_TYPES))
