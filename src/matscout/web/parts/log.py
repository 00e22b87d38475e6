"""What has been entered, newest first, and the way to take a mistake back."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from nicegui import events, ui

from matscout import files
from matscout.store.entries import Key
from matscout.web.folder import AnyCampaign
from matscout.web.session import Session
from matscout.web.widgets import Message, box, button, card, field, heading, hint
from matscout.web.wording import describe_entries

_PAGE = 10
_HEADINGS = {"entry": "Entry", "time": "Time", "name": "For", "what": "What", "note": "Note"}


class Log:
    """Only the page in view is sent to the browser, since a run may log thousands of entries."""

    def __init__(self, session: Session, on_retract: Callable[[Key], None]) -> None:
        self._session, self._on_retract = session, on_retract
        self._page = 1
        self._doomed = 0
        columns = [
            {"name": name, "field": name, "label": label, "align": "left"}
            for name, label in (_HEADINGS | {"undo": ""}).items()
        ]
        with card("Log", "log") as head:
            with head:
                self._search = field(ui.input("Find")).props("debounce=300").classes("chooser")
            self._search.on_value_change(lambda: self._turn_to(1))
            self._table = ui.table(rows=[], columns=columns, row_key="entry")
            self._table.props('flat dense wrap-cells no-data-label="No entries."')
            self._table.props(":table-row-class-fn=\"row => row.retracted ? 'retracted' : ''\"")
            with self._table.add_slot("body-cell-undo"), self._table.cell("undo"):
                undo = button("Retract", look="flat dense").props(':disable="!props.row.stands"')
                undo.on("click", self._confirm, js_handler="() => emit(props.row)")
            self._pages = ui.pagination(1, 1, direction_links=True).props("max-pages=7")
            self._pages.on_value_change(lambda event: self._turn_to(event.value))
        with ui.dialog() as self._dialog, box("card dialog small"):
            self._question, self._entry = heading(""), ui.label()
            hint("It will no longer count. The log keeps it, struck through.")
            self._reason, self._message = field(ui.input("Reason")), Message()
            with box("line"):
                button("Retract it", self._message.action(self._retract))
                button("Keep it", self._dialog.close, look="flat")

    def compute(self, campaign: AnyCampaign) -> tuple[list[dict[str, Any]], int]:
        rows = describe_entries(campaign)[::-1]
        if wanted := self._search.value.strip().lower():
            rows = [
                r for r in rows if any(wanted in r[k].lower() for k in ("name", "what", "note"))
            ]
        shown = rows[(self._page - 1) * _PAGE :][:_PAGE]
        return [row | {"time": _local(row["time"])} for row in shown], -(-len(rows) // _PAGE)

    def show(self, computed: tuple[list[dict[str, Any]], int]) -> None:
        self._table.rows, pages = computed
        self._pages.max = max(pages, 1)
        self._pages.set_visibility(pages > 1)

    async def _turn_to(self, page: int) -> None:
        self._page = self._pages.value = page
        await self._session.redraw(self)

    def _confirm(self, click: events.GenericEventArguments) -> None:
        row = click.args
        self._doomed = int(row["entry"])
        self._question.set_text(f"Retract entry {self._doomed}?")
        self._entry.set_text(": ".join(filter(None, [row["name"], row["what"]])))
        self._reason.set_value("")
        self._message.say()
        self._dialog.open()

    async def _retract(self) -> None:
        retract = partial(files.retract, entry=self._doomed, note=self._reason.value)
        withdrawn, *_ = await self._session.use(retract)
        if withdrawn.key is not None:
            self._on_retract(withdrawn.key)  # ready for the corrected result
        self._dialog.close()


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"
