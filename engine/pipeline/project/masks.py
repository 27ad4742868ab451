"""What clerks may see of a project's present files. Masks follow their columns, and fail closed."""

from collections import Counter
from contextlib import suppress

from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.versions import key_of
from engine.records.table import RecordTable, name_key
from engine.review.layout import ReviewSettings
from engine.store.team import load_settings, save_settings


def clerks_settings(analysis: Analysis) -> ReviewSettings:
    """The saved settings. Where a withheld column has left a file, any that came instead is hidden."""
    project, settings = analysis.project, load_settings(analysis.project.folder)
    withheld = {name_key(name) for _, name in settings.masked + settings.hidden}
    if not withheld:
        return settings
    columns = _columns(analysis.a, analysis.b)
    now = Counter(map(name_key, columns))
    newcomers: set[str] = set()
    for state in {key_of(state): state for state in project.history()}.values():
        with suppress(PairdeskError):  # records that are gone were dealt with while they were there
            tables = project.load_files(state.records_a, state.records_b, mapped=True)
            then = Counter(map(name_key, _columns(*tables)))
            if withheld.intersection(then - now):
                newcomers.update(now - then)
    newcomers -= withheld | set(map(name_key, settings.shown))
    names = tuple(dict.fromkeys(name for name in columns if name_key(name) in newcomers))
    return replace(
        settings,
        hidden=(*settings.hidden, *((0, name) for name in names)),
        unconfirmed=settings.unconfirmed + names,
    )


def follow_columns(analysis: Analysis) -> None:
    """Save what `clerks_settings` adds, before clerks get the new records. Lost settings stay lost."""
    try:
        saved = load_settings(analysis.project.folder)
    except PairdeskError:
        return
    if (settings := clerks_settings(analysis)) != saved:
        save_settings(analysis.project.folder, settings)


def _columns(a: RecordTable, b: RecordTable) -> list[str]:
    """Every file's headings."""
    if a.stacked:
        return [name for file in a.stacked for name in file.columns]
    return [name for table in dict.fromkeys((a, b)) for name in table.columns.column_names]
