"""One visitor's view of one campaign: what the parts of its page share."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from nicegui import run, ui

from matscout.errors import MatscoutError
from matscout.mapping.campaign import MapCampaign
from matscout.web.folder import AnyCampaign
from matscout.web.widgets import Message

_Result = TypeVar("_Result")


class Part(Protocol):
    """A part of the page that follows the campaign."""

    root: ui.element

    def compute(self, campaign: AnyCampaign) -> Any:
        """Do the slow work, in a worker thread, where no element may be touched."""

    def show(self, computed: Any, /) -> None: ...


class Session:
    def __init__(self, campaign: AnyCampaign, trouble: Message) -> None:
        assert campaign.path
        self.path = campaign.path
        self.parts: list[Part] = []
        self.trouble = trouble
        self.kind, self.settings = campaign.kind, campaign.settings
        self.has_curves = isinstance(campaign, MapCampaign) and bool(campaign.settings.channels)
        self._campaign = campaign
        self._shown: int | None = None
        self._redrawing = asyncio.Lock()

    async def use(self, work: Callable[[AnyCampaign], _Result]) -> _Result:
        """Work on the campaign in a thread, so that every visitor's page stays live."""

        def checked() -> _Result:
            if not self._campaign.is_current():
                raise MatscoutError(f"{self.path.name} was moved or replaced. Reload this page.")
            return work(self._campaign)

        return await run.io_bound(checked)

    def invalidate(self) -> None:
        """Have the next refresh redraw, even if one has seen the latest entry already."""
        self._shown = None

    async def refresh(self) -> None:
        """Redraw if this page, another one, a command or a run has added to the log."""
        with self.trouble.catching(clear=False):
            revision = await self.use(lambda campaign: campaign.revision)
            if revision != self._shown:
                self._shown = revision
                self.trouble.say()
                for part in self.parts:
                    part.root.classes("stale")
                for part in self.parts:
                    await self.redraw(part)

    async def redraw(self, part: Part) -> None:
        async with self._redrawing:
            with self.trouble.catching(clear=False):
                part.show(await self.use(part.compute))
                part.root.classes(remove="stale")
