"""With a password set, every page needs a sign-in and every form a token. Without one, nobody can sign in."""

import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

import flask
import flask_login
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_limiter import Limiter, RateLimitExceeded
from flask_limiter.util import get_remote_address
from flask_wtf.csrf import CSRFError, CSRFProtect, generate_csrf
from werkzeug.security import check_password_hash

from qapla_gateway.errors import GatewayError
from qapla_web.pages import Visitor, render
from qapla_web.password import PasswordFile

SIGNED_IN_FOR = timedelta(days=30)  # Since the last visit.
# Wrong guesses. One address cannot use up the whole allowance, and so lock the others out.
GUESSES_OF_ONE, GUESSES_OF_ALL = "5 per 15 minutes", "60 per hour"
_OWN_PAGE = re.compile(r"[a-z]+(/[\w-]+)*", re.ASCII)


class _Cookies(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: flask.Flask) -> bool:
        return flask.request.is_secure


class _Farmer(flask_login.UserMixin):  # type: ignore[misc]
    id = "farm"


def root() -> str:
    """From the page that was asked for. Every link is relative, so that a proxy may serve them under any path."""
    return "../" * (flask.request.path.count("/") - 1) or "./"


def visitor() -> Visitor | None:
    """None where the pages are read-only."""
    return (
        Visitor(generate_csrf(), list(map(str, flask.get_flashed_messages()))) if flask.current_app.secret_key else None
    )


def _sign_cookies_with(password: PasswordFile, app: flask.Flask) -> None:
    """The hash is the key, so a sign-in outlasts a restart and ends with a new password."""
    serve = app.wsgi_app

    def serve_with_key(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        try:
            app.secret_key = password.hash()
        except GatewayError as error:
            return flask.Response(f"{error}\n", 503, mimetype="text/plain")(environ, start_response)
        return serve(environ, start_response)

    app.wsgi_app = serve_with_key  # type: ignore[method-assign]
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME="qapla",
        SESSION_COOKIE_SAMESITE="Lax",  # Strict would sign out whoever follows a notification's link.
        PERMANENT_SESSION_LIFETIME=SIGNED_IN_FOR,
        WTF_CSRF_CHECK_DEFAULT=False,  # There is no token to check until a password is set.
        WTF_CSRF_TIME_LIMIT=None,  # A phone keeps a page open for days.
        WTF_CSRF_SSL_STRICT=False,  # It wants a Referer, which the pages do not send.
    )


def require_sign_in(app: flask.Flask, password: PasswordFile, now: Callable[[], float]) -> None:
    _sign_cookies_with(password, app)
    request, csrf = flask.request, CSRFProtect(app)
    limiter = Limiter(get_remote_address, app=app, storage_uri="memory://", strategy="moving-window")
    app.extensions["guesses"] = limiter  # Its decorators hold it only weakly.
    flask_login.LoginManager(app).user_loader(lambda _: _Farmer())

    def ask(problem: str, status: int) -> ResponseReturnValue:
        goal = request.form.get("goal", request.path[1:])
        return render("login", now(), root(), fleet=None, token=generate_csrf(), goal=goal, problem=problem), status

    def limited(allowance: str, key: Callable[[], str]) -> Any:
        return limiter.limit(allowance, key_func=key, deduct_when=lambda reply: reply.status_code == 401)

    @app.before_request
    def guard() -> ResponseReturnValue | None:
        if not app.secret_key:
            if request.blueprint or request.endpoint in ("sign_in", "sign_out"):
                flask.abort(403, "These pages are read-only until `qapla web --set-password` sets a password.")
            return None
        if request.endpoint != "sign_in" and not flask_login.current_user.is_authenticated:
            return ask("" if request.method == "GET" else "Nothing was done. Sign in, and try again.", 403)
        csrf.protect()
        return None

    def sign_in() -> ResponseReturnValue:
        if not check_password_hash(str(app.secret_key), request.form.get("password", "")):
            return ask("That is not the password.", 401)
        flask.session.clear()
        flask.session.permanent = True
        flask_login.login_user(_Farmer())
        goal = request.form.get("goal", "")
        return flask.redirect(f"./{goal if _OWN_PAGE.fullmatch(goal) and not goal.startswith('sign-') else ''}", 303)

    app.post("/sign-in")(limited(GUESSES_OF_ALL, lambda: "all")(limited(GUESSES_OF_ONE, get_remote_address)(sign_in)))

    @app.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        flask.session.clear()
        return flask.redirect("./", 303)

    too_many, stale = (
        "There have been too many wrong passwords.",
        "Nothing was done, since that form was not this site's or is out of date.",
    )
    app.register_error_handler(RateLimitExceeded, lambda _: ask(f"{too_many} Try again later.", 429))
    app.register_error_handler(CSRFError, lambda _: ask(stale, 400))
