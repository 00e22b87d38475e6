"""The guard's rules, in process: no request here leaves the test."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from matscout import MatscoutError
from matscout.web.guard import Guard, token_for

TOKEN = "a-token-of-enough-letters"
HOME = "127.0.0.1:8642"


def visitor(token=None, host=HOME):
    async def secret(request):
        return PlainTextResponse("secret")

    async def socket(websocket):
        await websocket.accept()
        await websocket.send_text("secret")
        await websocket.close()

    routes = [Route("/{path:path}", secret, methods=["GET", "POST"]), WebSocketRoute("/ws", socket)]
    guarded = Guard(Starlette(routes=routes), token)
    return TestClient(guarded, base_url=f"http://{HOME}", headers={"host": host})


def hears_over_websocket(client, **headers):
    try:
        with client.websocket_connect(f"ws://{HOME}/ws", headers=headers) as websocket:
            return websocket.receive_text() == "secret"
    except WebSocketDisconnect:
        return False


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "::1", "127.0.0.2"])
def test_loopback_needs_no_token(host):
    assert token_for(host, None) is None


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "lab-pc", "localhost.example"])
def test_any_other_address_gets_a_fresh_token(host):
    assert len(token_for(host, None)) >= 32
    assert token_for(host, "") != token_for(host, "")
    assert token_for(host, TOKEN) == TOKEN


@pytest.mark.parametrize("token", ["short", "long enough but with spaces", "ü" * 20])
def test_a_weak_or_unsendable_token_is_refused(token):
    with pytest.raises(MatscoutError, match="at least 16"):
        token_for("0.0.0.0", token)


@pytest.mark.parametrize("host", [HOME, "localhost:8642", "[::1]:8642", "LOCALHOST"])
def test_the_page_itself_and_other_programs_pass(host):
    client = visitor(host=host)
    own = {"origin": f"http://{host}", "sec-fetch-site": "same-origin"}
    assert client.post("/api/tell").text == client.post("/api/tell", headers=own).text == "secret"
    assert hears_over_websocket(client, **own)


@pytest.mark.parametrize("token", [None, TOKEN])
@pytest.mark.parametrize(
    "origin", ["https://other.example", "http://127.0.0.1:9000", "http://127.0.0.1", "null"]
)
def test_another_origin_is_refused_even_with_the_cookie(origin, token):
    client = visitor(token)
    assert client.get(f"/?token={TOKEN}").text == "secret"
    for method in ("GET", "POST", "OPTIONS"):
        reply = client.request(method, "/api/tell", headers={"origin": origin})
        assert reply.status_code == 403
        assert "access-control-allow-origin" not in reply.headers
    assert not hears_over_websocket(client, origin=origin)


@pytest.mark.parametrize("site", ["cross-site", "same-site"])
def test_another_site_may_link_to_the_page_but_not_embed_it(site):
    def status(path, destination):
        headers = {"sec-fetch-site": site, "sec-fetch-dest": destination}
        return visitor().get(path, headers=headers).status_code

    assert status("/", "document") == 200
    assert status("/api/predict", "document") == 403
    assert {status("/", kind) for kind in ("iframe", "script", "image", "empty")} == {403}


@pytest.mark.parametrize(
    "host", ["rebound.example:8642", "127.0.0.1.rebound.example", "localhost.example", "[", ""]
)
@pytest.mark.parametrize(("token", "status"), [(None, 403), (TOKEN, 401)])
def test_a_rebinding_host_is_refused(host, token, status):
    client = visitor(token, host)
    assert client.get("/api/status").status_code == status
    assert not hears_over_websocket(client, origin=f"http://{host}")


def test_a_token_is_needed_for_everything():
    client = visitor(TOKEN, "lab-pc:8642")
    for path in ("/", "/api/status", "/api/openapi.json", "/?token=wrong", "/?token=ü"):
        assert client.get(path).status_code == 401
    assert client.get("/", headers={"authorization": f"Bearer {TOKEN}x"}).status_code == 401
    assert not hears_over_websocket(client)
    bearer = {"authorization": f"Bearer {TOKEN}"}
    assert client.get("/api/status", headers=bearer).text == "secret"
    assert hears_over_websocket(client, **bearer)


def test_the_printed_link_moves_its_token_into_a_cookie():
    client = visitor(TOKEN)
    reply = client.get(f"/?token={TOKEN}")
    assert reply.url == f"http://{HOME}/"
    assert "httponly" in reply.history[0].headers["set-cookie"].lower()
    assert hears_over_websocket(client, origin=f"http://{HOME}")
