"""The first page: start a campaign, or open one of the folder's."""

from __future__ import annotations

from datetime import datetime

from nicegui import ui

from matscout.web.folder import SUFFIX, Folder
from matscout.web.widgets import box, campaign_address, card, content, heading, hint, top_bar

_STARTS = (
    (
        "/new/map",
        "blur_on",
        "Map a library",
        "Measure a few areas of a thin-film library, have the rest predicted, and stop at the "
        "accuracy that you need. Also for spectra, or to find the best area.",
    ),
    (
        "/new/discovery",
        "science",
        "Discover a material",
        "Get the next compositions to synthesize, with reasons. It learns from the samples that "
        "failed as well as from those that formed.",
    ),
)


def home_page(folder: Folder) -> None:
    with top_bar():
        ui.space()
        ui.link("For programs", "/programs").classes("subtitle")
    with content("narrow"):
        heading("Which experiment next?", level=1).classes("lead")
        with box("halves"):
            for address, icon, title, words in _STARTS:
                with ui.link(target=address).classes("card start"):
                    with box("line"):
                        ui.icon(icon)
                        heading(title)
                    hint(words)
        with card("Campaigns"):
            changed = {name: (folder.path / name).stat().st_mtime for name in folder.names()}
            hint(f"In {folder.path}" if changed else f"None yet. They will be in {folder.path}")
            with box(""):
                for name in sorted(changed, key=changed.__getitem__, reverse=True):
                    with box("line listed"):
                        ui.link(name.removesuffix(SUFFIX), campaign_address(name)).classes("grow")
                        hint(f"{datetime.fromtimestamp(changed[name]):%Y-%m-%d %H:%M}")
