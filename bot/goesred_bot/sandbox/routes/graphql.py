"""The GraphQL endpoint."""

from functools import cache
from pathlib import Path

from starlette.responses import Response
lazy import graphql

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import create_json_response, get_or_404
from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.routes.graphql_resolvers import FieldError, Resolvers


def execute_query(request: ApiRequest) -> Response:
    root = Resolvers(request.github.options, get_or_404(request.token)).resolve_query()
    query, variables = request.body["query"], request.body.get("variables")
    # The full rule set doubles the time of a 250-blob query. The conformance tests apply it, with GitHub's schema.
    rules = [graphql.FieldsOnCorrectTypeRule, graphql.KnownArgumentNamesRule, graphql.ScalarLeafsRule]
    result = graphql.graphql_sync(load_schema(), query, root, variable_values=variables, rules=rules, no_location=True)
    body: Json = {} if result.data is None else {"data": result.data}
    for error in result.errors or ():
        fields: Json = dict(error.formatted)
        if isinstance(error.original_error, FieldError):
            fields["type"] = error.original_error.error_type
        else:  # an invalid query, or a field that schema.graphql lacks
            request.github.errors.append(f"GraphQL: {error.message}")
        body.setdefault("errors", []).append(fields)
    return create_json_response(body)


@cache
def load_schema() -> graphql.GraphQLSchema:
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


GRAPHQL_ENDPOINT = Endpoint("POST", "/graphql", execute_query, "metadata:read", runs_git=True)
