"""Declares a method of `Vault` as a tool. Its signature is the tool's schema and validation."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, create_model

from journal.errors import VaultError
from journal.request import Frozen, describe_faults

_Method = TypeVar("_Method", bound=Callable[..., Any])

_MAX_TEXT = 2000

Text = Annotated[str, Field(max_length=_MAX_TEXT)]
MaybeText = Annotated[str | None, Field(max_length=_MAX_TEXT)]


@dataclass
class Declaration:
    name: str
    description: str
    method: Callable[..., Any]
    without: tuple[str, ...]

    @cached_property
    def arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.method).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default)
            for p in parameters
            if p.name not in self.without
        }
        return create_model(self.name, __base__=Frozen, **fields)

    def parse(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return dict(self.arguments.model_validate(arguments))
        except ValidationError as error:
            raise VaultError("invalid_request", describe_faults(error)) from None


DECLARED: dict[str, Declaration] = {}
"""The tools that only read, in the order in which they are listed."""


def tool(
    name: str, description: str, without: tuple[str, ...] = ()
) -> Callable[[_Method], _Method]:
    """`without` names the parameters that only commands and the library have.

    Limits and defaults belong in `description`: Codex drops them from a schema.
    """

    def declare(method: _Method) -> _Method:
        DECLARED[name] = Declaration(name, description, method, without)
        return method

    return declare
