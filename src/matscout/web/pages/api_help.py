"""The API's description for people, drawn from the OpenAPI one."""

from __future__ import annotations

from typing import Any

from nicegui import ui

from matscout.web.widgets import card, content, hint, table, top_bar

_EXAMPLE = """GET  {url}api/ask?campaign=NAME.scout
POST {url}api/tell?campaign=NAME.scout
Content-Type: application/json

{{"key": 171, "value": [0.351, 0.352], "request_id": "run4-1"}}"""


def api_page(description: dict[str, Any]) -> None:
    top_bar("For programs")
    with content("narrow"):
        with card("Drive a campaign from LabVIEW or an instrument's software"):
            hint("Ask, measure and tell, until the status says done.")
            ui.label(_EXAMPLE.format(url=ui.context.client.request.base_url)).classes("code")
            ui.link("The OpenAPI description", "/api/openapi.json")
        with card("Requests"):
            requests = [
                (f"{method.upper()} {path}", _plain(operation))
                for path, operations in description["paths"].items()
                for method, operation in operations.items()
            ]
            table(["Request", "What it does"], requests, page=len(requests))
        with card("The fields of tell"):
            fields = description["components"]["schemas"]["Tell"]["properties"]
            table(["Field", "Meaning"], [(name, _plain(item)) for name, item in fields.items()])


def _plain(described: dict[str, Any]) -> str:
    return str(described.get("description", "")).replace("`", "")
