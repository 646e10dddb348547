"""The pages over HTTP."""

import re
import time
from collections.abc import Callable, Collection
from pathlib import Path

import flask
from werkzeug.exceptions import HTTPException

from qapla_gateway.actions import Actions
from qapla_gateway.errors import GatewayError
from qapla_web.forms import forms
from qapla_web.login import require_sign_in, root, visitor
from qapla_web.pages import Pages, problem
from qapla_web.password import PasswordFile

MAX_SEARCH_CHARACTERS = 200
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
ANY_ADDRESS = "*"
NUMERIC_ADDRESS = re.compile(r"[0-9.]+|\[[0-9a-f:.]+\]")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'",
    "X-Frame-Options": "DENY",  # Or another site could have a button pressed through its own page.
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def _host_name(host: str) -> str:
    return re.sub(r"\.?(:[0-9]*)?$", "", host.lower())


def make_app(path: Path, now: Callable[[], float] = time.time, hosts: Collection[str] = ()) -> flask.Flask:
    """Answers only to `hosts` and the loopback, or any web site could point its own name here and read the fleet."""
    app, pages, request = flask.Flask(__name__, static_folder=None), Pages(path), flask.request
    own = {_host_name(host) for host in (*LOOPBACK, *hosts)}

    @app.before_request
    def refuse_other_hosts() -> None:  # Flask's TRUSTED_HOSTS can say neither "any address" nor an IPv6 one.
        name = _host_name(request.host)
        if not (ANY_ADDRESS in own and NUMERIC_ADDRESS.fullmatch(name)) and name not in own - {ANY_ADDRESS}:
            flask.abort(400, f"These pages are not served as {name}. If that is their name, add --allow-host {name}.")

    require_sign_in(app, PasswordFile(path), now)
    app.register_blueprint(forms(pages, Actions(path, now), now))

    @app.get("/")
    def fleet() -> str:
        search = request.args.get("search", "")[:MAX_SEARCH_CHARACTERS]
        return pages.fleet(now(), search, request.args.get("page", 1, int), visitor())

    @app.get("/node/<reference>")
    def node(reference: str) -> str:
        page = pages.node(now(), reference, request.args.get("span", ""), visitor())
        return page or flask.abort(404, "There is no such node.")

    @app.get("/plan")
    def plan() -> str:
        return pages.plan(now(), request.args.get("page", 1, int), visitor())

    @app.get("/week")
    def week() -> str:
        return pages.report(now(), is_live=True, visitor=visitor())

    @app.errorhandler(GatewayError)
    @app.errorhandler(HTTPException)
    def explain(error: GatewayError | HTTPException) -> tuple[str, int]:
        if isinstance(error, HTTPException):
            return problem(now(), str(error.description), root()), error.code or 500
        return problem(now(), f"The database cannot be read: {error}", root()), 503

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        return response

    return app
