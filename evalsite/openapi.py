"""The API's description. A route's return annotation is its response, so mypy and OpenAPI read one type."""

from typing import Any, get_args, get_type_hints

import msgspec
from django.http.response import HttpResponseBase
from ninja import NinjaAPI
from ninja.constants import NOT_SET
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

_REFERENCE = "#/components/schemas/{name}"
_A_FILE = {"*/*": {"schema": {"type": "string", "format": "binary"}}}


class Description(OpenAPISchema):
    def __init__(self, api: NinjaAPI, path_prefix: str) -> None:
        # Each returned type with the place for its schema. They are described together, so names cannot clash.
        self._returned: list[tuple[Any, dict[str, Any]]] = []
        super().__init__(api, path_prefix)
        types = [returned for returned, _ in self._returned]
        schemas, parts = msgspec.json.schema_components(types, ref_template=_REFERENCE)
        for (_, place), schema in zip(self._returned, schemas, strict=True):
            place["schema"] = schema
        # An enumeration that both a request and a response use is described twice, and alike.
        known = {name: set(schema.get("enum", [None])) for name, schema in self.schemas.items()}
        if shared := {name for name in known.keys() & parts if known[name] != set(parts[name].get("enum", []))}:
            raise TypeError(f"Two types of the API share a name: {', '.join(sorted(shared))}.")
        self.schemas.update(parts)

    def responses(self, operation: Operation) -> dict[int, dict[str, Any]]:
        responses = super().responses(operation)
        for status, model in operation.response_models.items():
            if model is NOT_SET or (model and model.__annotations__["response"] is Any):
                responses[status]["content"] = self._content(get_type_hints(operation.view_func)["return"])
        return responses

    def _content(self, returned: Any) -> dict[str, Any]:
        if isinstance(returned, type) and issubclass(returned, HttpResponseBase):
            return _A_FILE
        if get_args(returned)[1:] == (HttpResponseBase,):
            # A document, or an answer without one such as "not modified".
            returned = get_args(returned)[0]
        place: dict[str, Any] = {}
        self._returned.append((returned, place))
        return {"application/json": place}
