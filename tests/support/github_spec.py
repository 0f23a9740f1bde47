"""Validates a sandbox's traffic against GitHub's published REST, GraphQL and webhook schemas.

assert_conforms(github)    # after the test's requests; skips if the npm packages are not installed
"""

import json
from functools import cache

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
lazy import graphql

from tests.support.tools import require_node_package


def assert_conforms(github):
    errors = [
        *[*validate_request(request) for request in github.requests],
        *[*validate_webhook(delivery) for delivery in github.webhooks.deliveries],
        *[*validate_query(query) for query in {r.body["query"] for r in github.requests if r.route == "/graphql"}],
    ]
    assert not errors, "\n".join(dict.fromkeys(errors))


def validate_request(request):
    if request.route == "/graphql":
        return []
    label, operation = f"{request.method} {request.route}", _find_operation(request)
    if operation is None:
        return [f"{label}: GitHub describes no such operation"]
    errors = []
    parameters = map(_resolve_reference, operation.get("parameters", []))
    schemas = {parameter["name"]: parameter["schema"] for parameter in parameters if parameter["in"] == "query"}
    for name, text in request.query.items():
        if name not in schemas:
            errors.append(f"{label}: unknown query parameter {name}")
        else:
            is_number = schemas[name].get("type") == "integer" and text.isdecimal()
            errors += _validate_value(schemas[name], int(text) if is_number else text, f"{label} ?{name}")
    if "requestBody" in operation and (request.body is not None or operation["requestBody"].get("required")):
        schema = _get_body_schema(operation)
        errors += _validate_value(schema, request.body, label)
        errors += [f"{label}: unknown key {key}" for key in _find_unknown_keys(schema, request.body)]
    elif request.body:
        errors.append(f"{label}: takes no body")
    return errors


def validate_response(request, response):
    label = f"response to {request.method} {request.route}"
    description = _find_operation(request)["responses"].get(str(response.status_code))
    if description is None:
        return [f"{label}: GitHub describes no status {response.status_code}"]
    if response.status_code == 204:
        return []
    schema = _resolve_reference(description)["content"]["application/json"]["schema"]
    return _validate_value(schema, response.json(), label)


def validate_webhook(delivery):
    name = "-".join(filter(None, [delivery.event, delivery.payload.get("action")])).replace("_", "-")
    schema = _get_body_schema(_load_openapi()["x-webhooks"][name]["post"])
    return _validate_value(schema, delivery.payload, f"webhook {name}")


def validate_query(query):
    return [f"GraphQL: {error.message}" for error in graphql.validate(load_graphql_schema(), graphql.parse(query))]


def validate_request_body(method, route, body):
    """For JSON that the operator sends, such as a ruleset."""
    return _validate_value(_get_body_schema(_load_openapi()["paths"][route][method]), body, route)


@cache
def load_graphql_schema():
    text = (require_node_package("@octokit/graphql-schema") / "schema.graphql").read_text()
    return graphql.build_schema(text, assume_valid=True, no_location=True)


@cache
def _load_openapi():
    text = (require_node_package("@octokit/openapi") / "generated/api.github.com.json").read_bytes()
    return json.loads(text, object_hook=_normalize_schema)


def _normalize_schema(node):
    """Convert OpenAPI 3.0's `nullable` to JSON Schema, and fix two errors in GitHub's description."""
    if "pull_request_review_thread" in node.get("enum", ()):  # the events that an app can subscribe to
        node["enum"].append("merge_group")
    if {"$ref": "#/components/schemas/enterprise"} in node.get("allOf", ()):  # an account is a user or an enterprise
        node["anyOf"] = node.pop("allOf")
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


def _find_operation(request):
    return _load_openapi()["paths"].get(request.route, {}).get(request.method.lower())


def _get_body_schema(operation):
    return operation["requestBody"]["content"]["application/json"]["schema"]


def _resolve_reference(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return _load_openapi()["components"][section][name]


def _validate_value(schema, value, label):
    errors = Draft202012Validator({**schema, "components": _load_openapi()["components"]}).iter_errors(value)
    causes = (best_match([error]) for error in errors)
    return [f"{label}: {cause.json_path}: {cause.message[-200:]}" for cause in causes]


def _find_unknown_keys(schema, value):
    """GitHub ignores a misspelt key, so its schemas allow additional properties."""
    schema = _resolve_reference(schema)
    if isinstance(value, list):
        for item in value:
            yield from _find_unknown_keys(schema.get("items", {}), item)
    elif isinstance(value, dict) and "properties" in schema:
        for key, item in value.items():
            property_schema = schema["properties"].get(key)
            yield from [key] if property_schema is None else _find_unknown_keys(property_schema, item)
