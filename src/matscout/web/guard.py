"""Who may talk to the server. Every request and websocket passes here before anything else."""

from __future__ import annotations

import ipaddress
import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from matscout.errors import MatscoutError

MIN_TOKEN_LENGTH = 16

_HEADERS = {
    # Nothing loads from another host, and no other site may frame the page. NiceGUI needs inline
    # scripts and eval for its templates; Plotly saves pictures through data: and blob: addresses.
    "Content-Security-Policy": (
        "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
        "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def token_for(host: str, chosen: str | None) -> str | None:
    """The token that a server on this address asks for. Only loopback goes without one."""
    if not chosen:
        return None if is_loopback(host) else secrets.token_urlsafe(24)
    if len(chosen) < MIN_TOKEN_LENGTH or not all("!" <= letter <= "~" for letter in chosen):
        raise MatscoutError(
            f"A token needs at least {MIN_TOKEN_LENGTH} plain letters, digits or signs, and no "
            "spaces. Lengthen it, or leave it out to have one made."
        )
    return chosen


class Guard:
    """ASGI middleware that turns away other sites, other host names and callers without a token."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        answer: ASGIApp | None = self._intercept(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            answer = WebSocketClose()  # before the handshake, which the client sees as a 403
        await (answer or self.app)(scope, receive, send_with_headers)

    def _intercept(self, caller: HTTPConnection) -> Response | None:
        if _comes_from_another_site(caller):
            return _refusal(caller, 403, "Another site may not use this server.")
        if self.token is None:
            # A site can point its own name at 127.0.0.1 (DNS rebinding) and so become the same
            # origin. Its name then gives it away. With a token it lacks the token instead.
            if is_loopback(_host_name(caller)):
                return None
            return _refusal(caller, 403, "Open this server as 127.0.0.1 or localhost.")
        # Browsers share cookies between ports, and two servers may run on one machine.
        cookie = f"matscout-{caller.scope['server'][1]}"
        if _is_navigation(caller) and self._accepts(caller.query_params.get("token", "")):
            # Moving the token into a cookie keeps it out of the address bar and of screenshots.
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return welcome
        bearer = caller.headers.get("authorization", "").partition(" ")[2]
        if self._accepts(bearer) or self._accepts(caller.cookies.get(cookie, "")):
            return None
        refusal = _refusal(
            caller,
            401,
            "This server needs its token. Open the whole address that `matscout serve` printed, "
            "or send the header `Authorization: Bearer TOKEN`.",
        )
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal

    def _accepts(self, offered: str) -> bool:
        return self.token is not None and secrets.compare_digest(
            offered.encode(errors="replace"), self.token.encode()
        )


def _host_name(caller: HTTPConnection) -> str:
    with suppress(ValueError):
        return urlsplit("//" + caller.headers.get("host", "")).hostname or ""
    return ""


def _is_navigation(caller: HTTPConnection) -> bool:
    return caller.scope.get("method") == "GET" and not _is_for_api(caller)


def _is_for_api(caller: HTTPConnection) -> bool:
    return str(caller.scope["path"]).startswith("/api/")


def _comes_from_another_site(caller: HTTPConnection) -> bool:
    """Browsers say so themselves, in headers that a page cannot set. Other programs send none."""
    headers = caller.headers
    if "origin" in headers:
        return headers["origin"].partition("://")[2].lower() != headers.get("host", "").lower()
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    # Following a link, from a lab's wiki say, shows the linking site nothing and changes nothing.
    return not (_is_navigation(caller) and headers.get("sec-fetch-dest") == "document")


def _refusal(caller: HTTPConnection, status: int, reason: str) -> Response:
    if _is_for_api(caller):
        return JSONResponse({"detail": reason}, status)
    return PlainTextResponse(reason, status)
