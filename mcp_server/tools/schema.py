"""JSON Schemas that say only what both clients pass on to a model: types, names and descriptions.

pydantic's own schemas are twice as long, and every conversation pays for `tools/list`.
"""

from collections.abc import Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

_TYPES: dict[object, str] = {str: "string", int: "integer", bool: "boolean", dict: "object"}


def object_schema(fields: Mapping[str, FieldInfo], **given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` has the schemas of the fields that their type does not describe well."""
    return {
        "type": "object",
        "properties": {name: given.get(name) or schema_of(field) for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.is_required()],
        "additionalProperties": False,
    }


def schema_of(field: FieldInfo) -> dict[str, Any]:
    schema = _of_type(field.annotation)
    return {**schema, "description": field.description} if field.description else schema


def _of_type(annotation: object) -> dict[str, Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        return _of_type(next(member for member in arguments if member is not NoneType))
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (list, Sequence):
        return {"type": "array", "items": _of_type(arguments[0])}
    return {"type": _TYPES[origin or annotation]}
