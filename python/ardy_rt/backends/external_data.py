"""An ONNX graph can name any file as its tensors' data, and a runtime would read it.

The `onnxruntime` backend does not need the onnx package, so this walks the protobuf fields by their numbers.
"""

from collections.abc import Iterator
from pathlib import Path

from ardy_rt.errors import ArdyError

# For each message of onnx.proto, the fields that can lead to a tensor.
_CHILDREN = {
    "model": {7: "main graph", 20: "training", 25: "function"},
    "main graph": {1: "node", 5: "weight", 15: "sparse"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "weight": {13: "weight's entry"},
    "tensor": {13: "other entry"},
}
_KEY, _VALUE = 1, 2


def _fields(message: bytes) -> list[tuple[int, bytes]]:
    """Those that hold a string or another message."""
    from google.protobuf.empty_pb2 import Empty
    from google.protobuf.unknown_fields import UnknownFieldSet

    fields = UnknownFieldSet(Empty.FromString(message))
    return [(field.field_number, field.data) for field in fields if isinstance(field.data, bytes)]


def _entries(model: bytes) -> Iterator[tuple[str, list[tuple[int, bytes]]]]:
    """Every key and value of external data, with the kind of tensor that it belongs to."""
    pending = [("model", model)]
    while pending:
        kind, message = pending.pop()
        if children := _CHILDREN.get(kind):
            pending += [(children[number], data) for number, data in _fields(message) if number in children]
        else:
            yield kind, _fields(message)


def check_external_data(path: Path, location: str) -> None:
    """Only the main graph's initialisers may have any, since the runners supply just those, from `location`."""
    from google.protobuf.message import DecodeError

    try:
        entries = list(_entries(path.read_bytes()))
    except DecodeError as error:
        raise ArdyError(f"{path} is damaged: it is not an ONNX graph") from error
    for kind, fields in entries:
        values = {data for number, data in fields if number == _VALUE}
        if kind == "other entry" or ((_KEY, b"location") in fields and values != {location.encode()}):
            raise ArdyError(f"{path} takes data from a file, other than its weights from {location}")
