"""A page for each operation. Following a link only asks, and nothing is done until its form is sent."""

import json
from collections.abc import Callable

import flask
from flask.typing import ResponseReturnValue

from qapla_gateway import operations
from qapla_gateway.actions import Actions
from qapla_gateway.errors import DoubtError, GatewayError
from qapla_gateway.irrigation.crops import CROPS
from qapla_gateway.irrigation.soils import SOILS
from qapla_gateway.operations import FormOperation, Operation
from qapla_web.login import root, visitor
from qapla_web.pages import Pages, render

SUGGESTIONS = {"crop": list(CROPS), "soil": list(SOILS), "covered": ["yes", "no"]}
GONE = "That is no longer possible. Go back, and load the page again."
MOVED_ON = "things have changed since this page was opened, so read it again"


def forms(pages: Pages, actions: Actions, now: Callable[[], float]) -> flask.Blueprint:
    blueprint, methods = flask.Blueprint("forms", __name__), ("GET", "POST")

    @blueprint.route("/node/<int:node_id>/<name>", methods=methods)
    def for_node(node_id: int, name: str) -> ResponseReturnValue:
        node = pages.read_fleet(now()).by_id.get(node_id) or flask.abort(404, "There is no such node.")
        operation = operations.offered_for(node, actions, now()).get(name) or flask.abort(404, GONE)
        return _serve(operation, node.name, f"node/{node_id}", now())

    @blueprint.route("/alert/<int:alert_id>", methods=methods)
    def for_alert(alert_id: int) -> ResponseReturnValue:
        alerts = (each for each in pages.read_fleet(now()).alerts if each.id == alert_id)
        alert = next(alerts, None) or flask.abort(404, GONE)
        back = f"node/{alert.node_id}" if alert.node_id else ""
        return _serve(operations.acknowledge(alert, actions), alert.name, back, now())

    @blueprint.route("/end-season", methods=methods)
    def for_farm() -> ResponseReturnValue:
        return _serve(operations.end_season(None, actions), "The farm", "", now())

    return blueprint


def _serve(operation: Operation | FormOperation, subject: str, back: str, now: float) -> ResponseReturnValue:
    if isinstance(operation, FormOperation):
        loaded = dict(operation.load())
    else:
        loaded = {} if operation.initial is None else {"text": operation.initial}
    sent, problem, doubted = flask.request.form, "", ""
    shown = {name: sent.get(f"was_{name}", text) for name, text in loaded.items()}
    typed = {name: sent.get(name, text) for name, text in shown.items()}
    asked = "" if isinstance(operation, FormOperation) else json.dumps(operation.question)
    if flask.request.method == "POST":
        # Only these are saved, so a page that was left open undoes nobody's later change.
        changed = {name: text for name, text in typed.items() if text != shown[name]}
        try:
            if isinstance(operation, FormOperation):
                operation.save(changed, sent.get("doubted") == json.dumps(changed))
            elif operation.is_final and sent.get("asked", asked) != asked:
                raise GatewayError(MOVED_ON)
            else:
                operation.run(typed.get("text", ""))
        except GatewayError as error:
            problem, doubted = str(error), json.dumps(changed) if isinstance(error, DoubtError) else ""
        else:
            flask.flash(operation.done)
            return flask.redirect(root() + back, 303)
    values = {"operation": operation, "subject": subject, "back": back, "problem": problem, "doubted": doubted}
    fields = {"asked": asked, "shown": shown, "typed": typed, "suggestions": SUGGESTIONS}
    page = render("form", now, root(), visitor(), fleet=None, **values, **fields)
    return page, 422 if problem else 200
