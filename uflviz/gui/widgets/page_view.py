"""A `Page` of findings on screen: its mosaics, charts and tables, and its caption."""

import heapq
from collections.abc import Callable, Sequence

import shiboken6
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    QTimer,
)
from PySide6.QtGui import QHideEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView, QToolButton, QWidget

from uflviz.analysis.pages import Chart, Item, Page, Table, Tiles
from uflviz.analysis.render import Mosaic
from uflviz.gui.widgets.chart_view import ChartView
from uflviz.gui.widgets.controls import action, label, tool, with_role
from uflviz.gui.widgets.layouts import column, frame, row
from uflviz.gui.widgets.picture import Picture

_Index = QModelIndex | QPersistentModelIndex
_COLUMN_GAP = 20
_ROOT = QModelIndex()
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class TilesView(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._title, self.picture = label(role="heading", wrap=True), Picture(titled=True)
        self._ends = label(role="small"), label(role="small")
        self._bar = frame(row(self._ends[0], (frame(role="ramp"), 1), self._ends[1], gap=4))
        self._bar.setMaximumWidth(130)
        self._bar.hide()
        layout = column(self._title, (self.picture, 1), self._bar, gap=4)
        layout.addStretch()
        self.setLayout(layout)

    def leave_room_for_bar(self, leave: bool) -> None:
        """Leave room for a colour bar, so as to be as tall as a neighbour that has one."""
        policy = self._bar.sizePolicy()
        policy.setRetainSizeWhenHidden(leave)
        self._bar.setSizePolicy(policy)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._keep_bar_close()

    def _keep_bar_close(self) -> None:
        tiles, tallest = self.picture.tiles, 10_000
        if tiles and self._bar.isVisibleTo(self):
            tallest = max(24, int(self.width() / _aspect(tiles)))
        self.picture.setMaximumHeight(tallest)

    def show_item(self, tiles: Tiles) -> None:
        self._title.setText(tiles.title)
        self.picture.setAccessibleName(tiles.title)
        self._bar.setVisible(_has_bar(tiles))
        for end, limit in zip(self._ends, tiles.limits or (), strict=False):
            end.setText(f"{limit:.2g}")
        self.picture.show_tiles(tiles)
        self._keep_bar_close()


class _Cells(QAbstractTableModel):
    table = Table("", (), ())

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.table.header)

    def data(self, index: _Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole and index.column():
            return _RIGHT
        shown = role == Qt.ItemDataRole.DisplayRole
        return self.table.rows[index.row()][index.column()] if shown else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _RIGHT if section else Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        shown = role == Qt.ItemDataRole.DisplayRole and orientation is Qt.Orientation.Horizontal
        return self.table.header[section] if shown else None


class TableView(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._title = label(role="heading", wrap=True)
        self._cells, self._view = _Cells(self), QTableView()
        self._view.setModel(self._cells)
        self._view.setShowGrid(False)
        self._view.setWordWrap(False)
        self._view.setTabKeyNavigation(False)
        self._view.verticalHeader().hide()
        self._view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self._view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(column(self._title, (self._view, 1), gap=4))
        self._title.setAlignment(Qt.AlignmentFlag.AlignTop)

    def show_item(self, table: Table) -> None:
        self._title.setText(table.title if table.rows else f"{table.title}: nothing")
        self._view.setVisible(bool(table.rows))
        self._view.setAccessibleName(table.title)
        self._cells.beginResetModel()
        self._cells.table = table
        self._cells.endResetModel()
        self._fit_cells()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.FontChange:
            QTimer.singleShot(0, self, self._fit_cells)  # once the table has the new font too

    def _fit_cells(self) -> None:
        table = self._cells.table
        self._view.ensurePolished()
        self._view.verticalHeader().setDefaultSectionSize(self._view.fontMetrics().height() + 4)
        for index, cells in enumerate(zip(table.header, *table.rows, strict=True)):
            longest = heapq.nlargest(4, cells, key=len)
            width = max(map(self._view.fontMetrics().horizontalAdvance, longest))
            self._view.setColumnWidth(index, width + _COLUMN_GAP)


_View = TilesView | ChartView | TableView
_VIEWS: dict[type, type[_View]] = {Tiles: TilesView, Chart: ChartView, Table: TableView}


class PageView(QWidget):
    """Keeps its widgets from page to page while it shows, so that frames change in place."""

    def __init__(self) -> None:
        super().__init__()
        self.page = Page("")
        self.caption = label(wrap=True)
        self.caption.setMinimumHeight(36)
        self.caption.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._rows = column(gap=10)
        self._views: list[_View] = []
        self._spare: list[_View] = []  # making and styling a view takes most of a frame
        self._body = frame(self._rows)
        self.setLayout(column(self.caption, (self._body, 1)))
        self._reveal = QTimer(self, singleShot=True, interval=5)
        self._reveal.timeout.connect(self._show_body)

    def save_button(self, save: Callable[[Page], object]) -> QToolButton:
        """Return a button that calls `save` with the page that is on screen."""
        help = "Write this page as a picture, or its table as CSV."
        saving = action(self, "Save this page", help, lambda: save(self.page))
        return tool(saving, "tray-arrow-down", "quiet")

    def show_page(self, page: Page, last: Page | None = None) -> None:
        """Show a page. Its charts take their range from those in a walkthrough's `last` frame."""
        had = len(self._views) + len(self._spare)
        if _arrangement(page) != _arrangement(self.page):
            self._body.hide()  # or each view that appears would lay out the window
            self._arrange(page)
        self.page = page
        self.caption.setText(page.caption)
        # Without items, the caption says why, in the middle of the empty room.
        with_role(self.caption, "" if page.rows else "muted").setAlignment(
            Qt.AlignmentFlag.AlignTop if page.rows else Qt.AlignmentFlag.AlignCenter
        )
        finals = {_axes(item): item for item in (last or page).items if isinstance(item, Chart)}
        for view, item in zip(self._views, page.items, strict=True):
            if isinstance(view, ChartView) and isinstance(item, Chart):
                view.show_item(item, finals.get(_axes(item)) if last else None)
            else:
                view.show_item(item)  # type: ignore[arg-type]
        if len(self._views) + len(self._spare) > had:
            self._reveal.start()  # making new views and drawing them are a frame's work each
        else:
            self._show_body()

    def clear(self, caption: str = "") -> None:
        """Show only a caption, and free the views with all that they hold."""
        self.show_page(Page(caption))
        self._delete_spares()

    def hideEvent(self, event: QHideEvent) -> None:
        self._delete_spares()

    def _delete_spares(self) -> None:
        while self._spare:
            self._spare.pop().deleteLater()

    def _show_body(self) -> None:
        self._body.setVisible(bool(self.page.rows))

    def _arrange(self, page: Page) -> None:
        self._spare, self._views = [*self._views, *self._spare], []
        while line := self._rows.takeAt(0):
            shiboken6.delete(line)  # a layout, which leaves its widgets alone
        widths = [list(map(_width, items)) for items in page.rows]
        if len(set(map(len, widths))) == 1:  # rows of equally many items share their columns
            widths = [list(map(max, zip(*widths, strict=True)))] * len(widths)
        for items, shares in zip(page.rows, widths, strict=True):
            views = list(map(self._view_for, items))
            has_bar = any(map(_has_bar, items))
            for view in views:
                if isinstance(view, TilesView):
                    view.leave_room_for_bar(has_bar)
            self._rows.addLayout(row(*zip(views, shares, strict=True), gap=12), _height(items))
            self._views += views
        for view in (*self._spare, *self._views):
            view.setVisible(view in self._views)

    def _view_for(self, item: Item) -> _View:
        for view in self._spare:
            if isinstance(view, _VIEWS[type(item)]):
                self._spare.remove(view)
                return view
        view = _VIEWS[type(item)](self._body)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        return view


def _has_bar(item: Item) -> bool:
    return isinstance(item, Tiles) and item.colour_bar and item.kind == "picture"


def _aspect(tiles: Tiles) -> float:
    """Return the width of the mosaic divided by its height, where nothing constrains it."""
    height, width = Mosaic.of(tiles).grid.size
    return width / height


def _axes(chart: Chart) -> tuple[str, str]:
    return chart.x_label, chart.y_label


def _arrangement(page: Page) -> list[object]:
    """Return what the page's layout depends on."""
    return [(_height(row), [(type(item), _width(item)) for item in row]) for row in page.rows]


def _height(items: Sequence[Item]) -> int:
    """Return a row's share of the page. Pictures and short tables take only what they can fill."""
    if isinstance(items[0], Tiles) and items[0].kind == "record":
        return min(40, 6 + items[0].pictures.shape[1])  # room for a name beside each bar
    if all(isinstance(item, Tiles) for item in items):
        return min(10, round(3200 / sum(map(_width, items))) + 2)
    lines = [len(item.rows) for item in items if isinstance(item, Table)]
    return min(10, 3 + max(lines)) if len(lines) == len(items) else 10


def _width(item: Item) -> int:
    """Return an item's share of a row, where a square picture has 100."""
    if isinstance(item, Tiles):
        if item.kind == "record":
            return 100 + 25 * min(len(item.pictures), 12)
        return round(100 * min(max(_aspect(item), 0.6), 12 if len(item.pictures) > 1 else 2.5))
    if isinstance(item, Chart):
        return 170
    lines = (item.header, *item.rows[:20])
    letters = sum(2 + max(map(len, cells)) for cells in zip(*lines, strict=True))
    return 34 * (1 + letters // 8)  # coarse, so that changing figures do not move the page
