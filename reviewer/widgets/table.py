"""A read-only table of any Python rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QStyle, QStyledItemDelegate, QTableView

from reviewer import theme
from reviewer.widgets.text import tooltip

Index = QModelIndex | QPersistentModelIndex
DataRole = Qt.ItemDataRole
_ROOT = QModelIndex()
_ROWS_MEASURED = 30
# Qt asks for every role of every cell, and its enumerations are slow to look up.
_TEXT, _TIP, _ALIGNMENT = (
    int(DataRole.DisplayRole),
    int(DataRole.ToolTipRole),
    int(DataRole.TextAlignmentRole),
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[Any], str]  # from a row; called only for rows in view
    numeric: bool = False  # aligned right
    tip: str = ""
    stretch: bool = False  # takes the spare width; by default the last column does
    marks: Callable[[Any], Sequence[tuple[int, int]]] | None = None  # spans of the text to tint and underline


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.rows: Sequence[Any] = ()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role == _TEXT:
            return str(self.columns[index.column()].text(self.rows[index.row()]))
        if role == _TIP:
            return tooltip(self.data(index))
        return self._alignment(index.column()) if role == _ALIGNMENT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        if role == _TEXT:
            return self.columns[section].title
        if role == _TIP:
            return tooltip(self.columns[section].tip or self.columns[section].title)
        return self._alignment(section) if role == _ALIGNMENT else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return _RIGHT if self.columns[column].numeric else _LEFT


class _Marker(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _Model)
        marks, text, width = (
            model.columns[index.column()].marks,
            model.data(index),
            option.fontMetrics.horizontalAdvance,
        )
        if marks is None or width(text) > option.rect.width():
            return
        left = (
            option.widget.style()
            .subElementRect(QStyle.SubElement.SE_ItemViewItemText, option, option.widget)
            .left()
        )
        left += option.widget.style().pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin) + 1
        ink, box = QColor(theme.colours().nonmatch), option.rect.adjusted(0, 3, 0, -3)
        for start, end in marks(model.rows[index.row()]):
            x, length = left + width(text[:start]), width(text[start:end])
            painter.fillRect(
                x, box.top(), length, box.height(), QColor(ink.red(), ink.green(), ink.blue(), 45)
            )
            painter.fillRect(x, box.bottom(), length, 1, ink)


class Table(QTableView):
    selected = Signal()  # read `current()`
    opened = Signal()  # Enter or a double click on `current()`

    def __init__(
        self,
        name: str,
        columns: Sequence[Column] = (),
        *,
        empty: str = "",
        fitted: bool = False,
        wide: bool = False,
        wrapped: bool = False,  # for a short table of sentences
    ) -> None:
        super().__init__()
        self.wide = wide  # it holds a file's own columns, however many, and so may scroll sideways
        self._wanted: list[int] = []  # each column's width
        self._measured = False
        self._fitted = fitted  # exactly as tall as its rows
        self.empty = empty  # shown while there are no rows
        self._model = _Model(self)
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        if wrapped:
            self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(wrapped)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.selectionModel().currentRowChanged.connect(self.selected)
        self.activated.connect(self.opened)
        self.show_rows((), columns)

    @property
    def rows(self) -> Sequence[Any]:
        return self._model.rows

    def show_rows(self, rows: Sequence[Any], columns: Sequence[Column] | None = None) -> None:
        self._model.beginResetModel()
        self._model.rows = rows
        if columns is not None:
            self._model.columns = columns
            if any(column.marks for column in columns) and not isinstance(self.itemDelegate(), _Marker):
                self.setItemDelegate(_Marker(self))
        self._model.endResetModel()
        self._fit_to_text()

    def current(self) -> Any:
        """The selected row, or None."""
        at = self.currentIndex().row()
        return self.rows[at] if at >= 0 else None

    def titles(self) -> list[str]:
        return [column.title for column in self._model.columns]

    def texts(self) -> list[list[str]]:
        return [[str(column.text(row)) for column in self._model.columns] for row in self.rows]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            lines = [self.titles(), *self.texts()]
            QApplication.clipboard().setText("\n".join("\t".join(line) for line in lines))
        else:
            super().keyPressEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_text()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._measured:
            self._fit_to_text()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self.rows):
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(16, 0, -16, 0), flags, self.empty)

    def _fit_to_text(self) -> None:
        self._measured = self.isVisible()
        if not self._measured:
            return  # measuring would style the table, and then again each time that it gets a new ancestor
        header, columns = self.horizontalHeader(), self._model.columns
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        self._wanted = [
            min(
                max(self._width_of_cells(at), header.sectionSizeHint(at)) + theme.scaled(6), theme.scaled(340)
            )
            for at in range(len(columns))
        ]
        self._share_width()
        if self._fitted:
            self.setFixedHeight(header.sizeHint().height() + self.verticalHeader().length() + 4)

    def _share_width(self) -> None:
        """Spare width goes to the stretching columns. Where it lacks, the widest are cut to one width."""
        columns, widths, room = self._model.columns, list(self._wanted), self.viewport().width()
        if len(widths) != len(columns) or not widths:
            return
        widths = [width * (not self.isColumnHidden(at)) for at, width in enumerate(widths)]
        if sum(widths) > room and not self.wide:
            ordered = sorted(widths)
            most = max((room - sum(ordered[:at])) // (len(widths) - at) for at in range(len(widths)))
            widths = [min(width, most) for width in widths]
        spare = max(room - sum(widths), 0)
        stretching = [at for at, column in enumerate(columns) if column.stretch] or [len(columns) - 1]
        for at, width in enumerate(widths):
            self.horizontalHeader().resizeSection(at, width + (at in stretching) * spare // len(stretching))
        if self.wordWrap():
            self.resizeRowsToContents()

    def _width_of_cells(self, at: int) -> int:
        """Qt's own measuring asks for every role of every cell, which takes several times as long."""
        text, width = self._model.columns[at].text, self.fontMetrics().horizontalAdvance
        widths = [width(str(text(self.rows[row]))) for row in range(min(len(self.rows), _ROWS_MEASURED))]
        if not widths:
            return 0
        return self.sizeHintForIndex(self._model.index(widths.index(max(widths)), at)).width()
