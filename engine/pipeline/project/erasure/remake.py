"""Making a project's parts anew without some records, and carrying out an erasure that is wanted."""

import hashlib
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from engine.arrays import Flags
from engine.compare.combinations import count_frequencies
from engine.errors import PairdeskError
from engine.pipeline.project.erasure.traces import Sighting, Traces
from engine.pipeline.project.lineage import Lineages, key_of
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.succession import some_rows
from engine.review.events import records_key
from engine.review.record_questions import RecordRound, pack_strata
from engine.review.sampling import Round
from engine.spec.linkage import Spec, spec_to_toml
from engine.store import erasures, exports, without_rows
from engine.store.access import inherit
from engine.store.erasures import Erasure, Wanted
from engine.store.files import make_folder, read_file, unfinished_beside, write_atomically
from engine.store.fitted_on import counts_arrays, load_fitted_on
from engine.store.format import mark, migrate
from engine.store.integrity import DAMAGED
from engine.store.journal import labels_folder, rewritten
from engine.store.lineage import Lineage, save_answers, save_lineage
from engine.store.project import Project, StaleState, State, reading, writing
from engine.store.runs import load_saved_part, publish_part
from engine.store.samples import load_record_rounds, load_rounds, save_round
from engine.store.studies import load_study, save_study, study_names
from engine.store.team import settings_path
from engine.store.without_rows import Arrays, Staying

_STAGE = "Erasing"


def finish_erasure(project: Project, progress: Progress = silent) -> None:
    """Carry out the erasure that is wanted, if one is. After an error it is not, and nothing has changed."""
    folder = project.folder
    if not (path := erasures.wanted_path(folder)).exists():
        return
    with writing(folder), erasures.one_at_a_time(folder):
        erasures.swap_if_ready(folder)
        if not path.exists():
            return
        stage = unfinished_beside(folder / "erasure")
        try:
            with reading(path):
                wanted = msgspec.json.decode(read_file(path), type=Wanted)
            migrate(folder)
            before = _latest(project)
            _Remaking(project, stage, wanted, progress).remake()
            if _latest(project) != before:
                raise StaleState(
                    "Someone else changed the project meanwhile, so nothing was erased. Erase again."
                )
            erasures.declare_ready(folder, stage)
        except Exception:
            path.unlink()
            shutil.rmtree(stage, ignore_errors=True)
            raise
        erasures.swap_if_ready(folder)


def _latest(project: Project) -> list[Path]:
    """Changes whenever anyone saves something that the swap would lose."""
    parts = ("state", "exports", "studies", "samples")
    return sorted(path for name in parts for path in project.folder.glob(f"{name}/[!.]*"))


class _Remaking:
    def __init__(self, project: Project, stage: Path, wanted: Wanted, progress: Progress) -> None:
        self.old, self.new, self.wanted, self.progress = project, Project(stage), wanted, progress
        self.lineages = Lineages(project, progress=progress)
        self.traces = Traces(self.lineages, wanted.origins)
        self.staying: dict[str, Staying] = {}  # by the key of each version that is not lost
        self.renamed: dict[str, str] = {}

    def remake(self) -> None:
        self.new.folder.mkdir()
        inherit(self.new.folder)
        mark(self.new.folder)
        steps = (
            self._records, self._pairs, self._models, self._states, self._exports, self._studies,
            self._samples, self._journals, self._notes, self._audit,
        )  # fmt: skip
        for at, step in enumerate(steps):
            self.progress(_STAGE, at / len(steps))
            step()

    def _key(self, key: str) -> str:
        return " ".join(self.renamed.get(name, name) for name in key.split())

    def _records(self) -> None:
        """Each version of the files, and its lineage."""
        for key, seen in self.traces.sightings.items():
            for name, table, goes in zip(key.split(), seen.tables, seen.goes, strict=False):
                if goes.any():
                    fingerprint = hashlib.sha256(f"{table.fingerprint} {self.wanted.id}".encode()).hexdigest()
                    fewer = replace(some_rows(table, np.flatnonzero(~goes)), fingerprint=fingerprint)
                    self.renamed[name] = self.new.save_records(fewer)
                else:
                    self.new.save_records(table)
            first, *second = self._key(key).split()
            own = self.staying[key] = Staying(
                ~seen.goes[0], ~seen.goes[1], (first, second[0] if second else None)
            )
            lineage = self.lineages.of(key)
            doubts = lineage.doubts[:, ~np.isin(lineage.doubts, self.traces.origins).any(axis=0)]
            save_lineage(self.new, self._key(key), Lineage(lineage.origin[own.places], doubts))
        if answers := [
            one for one in self.lineages.answers.values() if one.origin not in self.wanted.origins
        ]:
            save_answers(self.new, answers)

    def _part(self, kind: str, name: str | None, change: Callable[[dict[str, Any], Arrays], Arrays]) -> None:
        """Copy a part under its own name, which labels refer to. `change` may edit its manifest."""
        old, new = (project.folder / kind / str(name) for project in (self.old, self.new))
        if old.exists() and not new.exists():
            with reading(old):
                manifest, arrays = (
                    msgspec.json.decode((old / "manifest.json").read_bytes()),
                    load_saved_part(old),
                )
            arrays = change(manifest, arrays)
            publish_part(new, msgspec.json.encode(manifest), arrays)

    def _pairs(self) -> None:
        """The runs, fits and look-alikes of every state whose records the project still has."""
        stays: dict[str, Flags] = {}

        def run(state: State, manifest: dict[str, Any], arrays: Arrays) -> Arrays:
            own = self.staying[key_of(state)]
            manifest |= {"size_a": int(own.a.sum()), "size_b": int(own.b.sum())}
            arrays, stays[state.run] = without_rows.pairs_without(arrays, own)
            return arrays

        def fit(state: State, manifest: dict[str, Any], arrays: Arrays) -> Arrays:
            manifest["warnings"] = list(map(self.traces.from_text, manifest.get("warnings", ())))
            return without_rows.scores_without(arrays, stays[state.run])

        def look_alikes(state: State, _: dict[str, Any], arrays: Arrays) -> Arrays:
            return without_rows.pairs_without(arrays, self.staying[key_of(state)])[0]

        for state in self.lineages.history:
            if key_of(state) in self.staying:
                self.progress(_STAGE, None)
                self._part("runs", state.run, partial(run, state))
                self._part("fits", state.fit if state.run in stays else None, partial(fit, state))
                self._part("look-alikes", state.look_alikes, partial(look_alikes, state))

    def _models(self) -> None:
        """The counts of values, and of their combinations, that saved models keep."""

        def counts(state: State, _manifest: dict[str, Any], _arrays: Arrays) -> Arrays:
            erased, any_two = [], list(permutations(range(len(state.spec.fields)), 2))
            for seen in self.traces.sightings.values():
                with suppress(PairdeskError):  # a version with other columns, which this model never saw
                    a, b = seen.going
                    records = standardise(a, None if b is a else b, state.spec.fields, check_dates=False)
                    erased.append(count_frequencies(records, any_two, fewest=1))
            saved = load_fitted_on(self.old, str(state.fitted_on)).frequencies
            return counts_arrays(
                [
                    without_rows.counts_without(one, [own[at] for own in erased])
                    for at, one in enumerate(saved)
                ]
            )

        for state in self.lineages.history:
            self._part("models", state.fitted_on, partial(counts, state))

    def _states(self) -> None:
        """Every state, and the last once more, so that open windows load the project again."""
        struct = msgspec.structs.replace

        def texts(some: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(map(self.traces.from_text, some))

        for state in self.lineages.history:
            spec: Spec = struct(
                state.spec, rules=tuple(struct(one, values=texts(one.values)) for one in state.spec.rules)
            )
            state = struct(
                state,
                spec=spec,
                records_a=self._key(state.records_a),
                records_b=state.records_b and self._key(state.records_b),
                file_warnings=texts(state.file_warnings),
                deliveries=tuple(
                    struct(
                        one,
                        file=self.traces.from_text(one.file),
                        notes=texts(one.notes),
                        warnings=texts(one.warnings),
                    )
                    for one in state.deliveries
                ),
            )
            self.new.save_state(state)
        self.new.commit(state)
        write_atomically(self.new.spec_path, spec_to_toml(spec))

    def _exports(self) -> None:
        versions = {
            (state.records_a, state.records_b): self.staying[key]
            for key, state in self.lineages.versions.items()
            if key in self.staying
        }
        for serial in exports.export_serials(self.old):
            exports.save_export(
                self.new, without_rows.export_without(exports.load_export(self.old, serial), versions)
            )

    def _studies(self) -> None:
        for study in filter(None, (load_study(self.old, name) for name in study_names(self.old))):
            stays = ~np.isin(study.origin, self.traces.origins)
            save_study(
                self.new,
                replace(
                    study, origin=study.origin[stays], held=study.held[:, stays], in_last=study.in_last[stays]
                ),
            )

    def _samples(self) -> None:
        for number, one in enumerate(load_rounds(self.old), 1):
            draws = (
                draw for draw in one.draws if not self.traces.names([one.records], (draw.id_a, draw.id_b))
            )
            fewer: Round = msgspec.structs.replace(one, draws=tuple(draws), records=self._key(one.records))
            save_round(self.new, number, fewer)
        for number, asked in enumerate(load_record_rounds(self.old), 1):
            if seen := self.traces.sightings.get(records_key(*asked.files)):
                save_round(self.new, number, self._questions(asked, seen))

    def _questions(self, asked: RecordRound, seen: Sighting) -> RecordRound:
        own, other = seen.ids[asked.side], seen.ids[1 - asked.side]
        questions = (
            msgspec.structs.replace(one, partners=tuple(id for id in one.partners if id not in other))
            for one in asked.questions
            if one.record not in own
        )
        return msgspec.structs.replace(
            asked,
            files=tuple(map(self._key, asked.files)),
            packed_strata=pack_strata(asked.strata[~seen.goes[asked.side]]),
            questions=tuple(one for one in questions if one.partners),
        )

    def _journals(self) -> None:
        for path in labels_folder(self.old.folder).glob("[!.]*"):
            data = read_file(path)
            if (fewer := rewritten(data, self.traces.from_event, self.traces.from_text)) != data:
                write_atomically(labels_folder(self.new.folder) / path.name, fewer)

    def _notes(self) -> None:
        """What the analyst has typed. The clerks' queue is left to be made again."""
        folder = self.old.folder
        for path in (settings_path(folder), folder / "report-cover.json"):
            if path.exists():
                with reading(path):
                    typed = msgspec.json.decode(read_file(path))
                texts = typed.keys() & {"instructions", "title", "purpose"}
                content = msgspec.json.encode(
                    typed | {name: self.traces.from_text(typed[name]) for name in texts}
                )
                write_atomically(self.new.folder / path.relative_to(folder), msgspec.json.format(content))
        for path in folder.glob("spec*.toml"):  # edits that have not been linked with yet
            if path.name != "spec.toml" or not self.old.spec_file_says(self.lineages.history[-1].spec):
                text = read_file(path).decode(errors="replace")
                lines = (
                    self.traces.from_text(line) if "values" in line else line
                    for line in text.splitlines(True)
                )
                write_atomically(self.new.folder / path.name, "".join(lines).encode())
        for path in folder.glob(f"{DAMAGED}/*/*"):  # only its name stays, in memory of it
            make_folder((empty := self.new.folder / path.relative_to(folder)).parent)
            empty.touch()

    def _audit(self) -> None:
        earlier, digests = erasures.load_erasures(self.old.folder), dict[str, set[str]]()
        salt = earlier[0].salt if earlier else secrets.token_hex(16)
        for source, records in (one for seen in self.traces.sightings.values() for one in seen.records()):
            if records.source.id_column:
                digests.setdefault(source, set()).update(erasures.id_digests(salt, records.ids.to_pylist()))
        wanted, listed = self.wanted, {source: sorted(some) for source, some in digests.items()}
        done = Erasure(
            wanted.id, wanted.analyst, wanted.time, len(wanted.origins), salt, listed, self.renamed
        )
        erasures.save_erasures(self.new.folder, [*earlier, done])
