"""Checks of GraphQL requests against the schema that GitHub publishes."""

import functools
import os
from pathlib import Path

from graphql import GraphQLError, build_schema, get_operation_ast, parse, validate
from graphql.execution.values import get_variable_values


def github_schema():
    path = os.environ.get("GITHUB_SCHEMA")
    if not path:
        raise RuntimeError(
            "GITHUB_SCHEMA is not set. It names schema.graphql of the npm package "
            "@octokit/graphql-schema; `. .ci/tools` installs the package and sets it."
        )
    return _load(path)


def validate_against_github(document):
    """What GitHub's schema finds wrong with a document."""
    schema = github_schema()
    try:
        return [error.message for error in validate(schema, parse(document))]
    except GraphQLError as error:
        return [error.message]


def validate_variables(document, variables):
    """What GitHub's schema finds wrong with the values given for a document's variables."""
    schema = github_schema()
    try:
        operation = get_operation_ast(parse(document))
    except GraphQLError as error:
        return [error.message]
    if operation is None:
        return ["The document must hold exactly one operation."]
    result = get_variable_values(schema, operation.variable_definitions or (), variables or {})
    return [error.message for error in result] if isinstance(result, list) else []


@functools.cache
def _load(path):
    # The published schema breaks some of graphql-core's rules for schemas, and is not on trial.
    return build_schema(Path(path).read_text(encoding="utf-8"), assume_valid=True, no_location=True)
