"""What FastAPI cannot work out for the OpenAPI document."""

from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from app.replies import Error

CAUSES = {
    400: "The multipart body is malformed.",
    401: "No valid API key.",
    404: "The tenant has nothing of that name.",
    409: "The request conflicts with what is stored.",
    413: "The body or the file is over the limit, as sent or once inflated.",
    415: "The body is compressed, but not with gzip.",
    422: "Bad input. Nothing was changed.",
    429: "Too busy; try again after `Retry-After` seconds.",
    503: "The database or a solver process has failed; try again.",
}
BODY_MODELS: list[type[BaseModel]] = []  # those that `raw_body` has referred to


def errors(*codes: int) -> dict[int | str, dict[str, Any]]:
    """They are JSON even where the route's own reply is not."""
    return {code: {"content": _as_json(Error), "description": CAUSES[code]} for code in codes}


def raw_body(model: type[BaseModel]) -> dict[str, Any]:
    """The `openapi_extra` of a route that reads `Call.body` itself, as JSON whatever its `Content-Type`."""
    BODY_MODELS.append(model)
    return {"requestBody": {"required": True, "content": _as_json(model)}}


def _as_json(model: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}


def _or_null(field: dict[str, Any]) -> dict[str, Any]:
    """An optional field of a body may be null, and then takes its default."""
    about = {key: field.pop(key) for key in ("title", "description", "default") if key in field}
    return about | (field if "anyOf" in field else {"anyOf": [field, {"type": "null"}]})


def complete(document: dict[str, Any]) -> None:
    """Add what FastAPI cannot see: the bodies that are read as bytes, and the key that the gateway checks."""
    models = [(model, "validation") for model in BODY_MODELS]
    _, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    for schema in schemas["$defs"].values():
        for name in schema["properties"].keys() - schema.get("required", ()):
            schema["properties"][name] = _or_null(schema["properties"][name])
    document["components"]["schemas"] |= schemas["$defs"] | {"Error": TypeAdapter(Error).json_schema()}
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"key": []}, {}]
