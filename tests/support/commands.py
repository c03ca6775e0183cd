"""Runs the `journal` command in this process, which is far quicker than starting one."""

import json

from typer.testing import CliRunner

from mcp_server.cli import app


def run(*arguments, input=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)


def run_json(*arguments, input=None):
    """The exit code and the parsed output."""
    result = run(*arguments, "--json", input=input)
    return result.exit_code, json.loads(result.stdout)
