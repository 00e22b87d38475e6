"""A place to drop files. They stay in a temporary folder for as long as the page is open."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from nicegui import events, ui

from matscout.errors import MatscoutError
from matscout.files import MAX_BYTES
from matscout.web.widgets import Message, hint

# Starlette reads no more files from one form.
MAX_FILES = 1000

_LIMITS = f"{MAX_BYTES // 10**6} MB and {MAX_FILES:,} files"


class Drop:
    """Calls `on_files` with the file, or with a folder if `several` came at once."""

    def __init__(
        self,
        label: str,
        explanation: str,
        on_files: Callable[[Path], Awaitable[None]],
        *,
        several: bool = False,
    ) -> None:
        self._on_files = on_files
        self._folder: TemporaryDirectory[str] | None = None
        self._upload = ui.upload(
            multiple=several,
            auto_upload=True,
            on_multi_upload=self._receive,
        )
        # The server refuses a batch over the limits whole. Left to check, the browser would drop
        # the large files and send the rest.
        self._upload.on("failed", self._refuse, args=[])
        with self._upload.add_slot("header"), ui.element("label").classes("drop"):
            ui.element("q-uploader-add-trigger")
            ui.icon("upload_file")
            with ui.element("div"):
                ui.label(label)
                hint(explanation)
        self.message = Message()
        ui.context.client.on_delete(self._discard)

    def _refuse(self) -> None:
        self._upload.reset()
        self.message.say(f"That was not uploaded. The limits are {_LIMITS} at once.", problem=True)

    async def _receive(self, upload: events.MultiUploadEventArguments) -> None:
        self._upload.reset()
        with self.message.catching():
            self._discard()
            self._folder = TemporaryDirectory(prefix="matscout-", ignore_cleanup_errors=True)
            batch = Path(self._folder.name, "uploaded files")
            paths = [Path(batch, _plain_name(file.name)) for file in upload.files]
            for file, path in zip(upload.files, paths, strict=True):
                if path.exists():
                    raise MatscoutError(f"Two of the files are named {path.name}. Rename one.")
                await file.save(path)
            await self._on_files(paths[0] if len(paths) == 1 else batch)

    def _discard(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _plain_name(name: str) -> str:
    """The visitor's file name, as a name in one folder on any system."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")[-120:] or "upload"
