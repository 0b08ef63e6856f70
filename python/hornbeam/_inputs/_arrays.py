"""NumPy arrays in the forms that the engine reads, copied only where it cannot read them."""

import datetime
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray as NDArray
else:  # Importing numpy.typing would slow the command's start.
    NDArray = np.ndarray[Any, np.dtype[TypeVar("Scalar", bound=np.generic)]]

Array = NDArray[Any]
Floats = NDArray[np.float64]

_DLPACK_CPU = 1
DLPACK_CUDA = 2
# Those that the engine reads in place, all in the native byte order.
READABLE_TYPES = frozenset(map(np.dtype, "?bhilqBHILQefd"))

_UNSUPPORTED_KINDS = {
    "c": "complex numbers",
    "M": "dates or times",
    "m": "dates or times",
    "S": "strings",
    "T": "strings",
    "U": "strings",
    "V": "records",
}
# float() would take some of these, and give a number that means something else.
_UNSUPPORTED_OBJECTS = {
    "c": (complex, np.complexfloating),
    "M": (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64),
    "U": (str, bytes, bytearray),
}


def refuse_content(what: str, content: str) -> NoReturn:
    raise ValueError(f"{what} holds {content}, but only real numbers and booleans are supported")


def refuse_nested(what: str) -> NoReturn:
    raise ValueError(f"{what} holds nested values; give each part a column of its own")


def refuse_shape(what: str, shape: tuple[int, ...], container: type) -> NoReturn:
    got = f"shape {shape}" if shape else container.__name__
    message = f"{what} must be a 2d array or a data frame; got {got}"
    if len(shape) == 1:
        message += (
            ". Reshape your data with reshape(-1, 1) if it is one feature, "
            "or reshape(1, -1) if it is one row"
        )
    raise ValueError(message)


def _refuse_kind(what: str, kind: str) -> NoReturn:
    if kind == "c":
        raise ValueError(f"Complex data not supported: {what} holds {_UNSUPPORTED_KINDS[kind]}")
    refuse_content(what, _UNSUPPORTED_KINDS[kind])


def is_masked(array: object) -> bool:
    # Naming np.ma imports it, which plain arrays should not pay for.
    return (
        type(array) is not np.ndarray
        and isinstance(array, np.ndarray)
        and bool(np.ma.is_masked(array))
    )


def is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
    except ValueError:  # Nor has an array.
        return False


def as_array(data: Any) -> Array:
    """Like np.asarray, but masks are kept, and numbers beside strings do not become strings."""
    if is_masked(data):
        return np.ma.MaskedArray(np.asarray(data), np.ma.getmask(data))
    if not isinstance(data, list | tuple):
        return _from_dlpack(data) if is_tensor(data) else np.asarray(data)
    if any(map(is_masked, data)):
        return np.ma.stack(data)
    array = np.asarray(data)
    return np.asarray(data, dtype=object) if array.dtype.kind in "SU" else array


def is_tensor(data: Any) -> bool:
    # NumPy's and Arrow's arrays offer DLPack too, but not for strings, dates or nulls.
    return (
        not isinstance(data, np.ndarray)
        and hasattr(type(data), "__dlpack__")
        and not hasattr(data, "to_pylist")
    )


def detached(tensor: Any) -> Any:
    # PyTorch exports no tensor of an autograd graph.
    return tensor.detach() if getattr(tensor, "requires_grad", False) else tensor


def library_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    # CuPy and PyTorch have no such method, and a subclass of their arrays may be defined anywhere.
    *_, base = (kind for kind in type(array).__mro__ if "__dlpack__" in vars(kind))
    return sys.modules[base.__module__.partition(".")[0]]


def own_card_current(tensor: Any) -> AbstractContextManager[Any]:
    """PyTorch exports, and CuPy computes, only on the current card."""
    kind, card = tensor.__dlpack_device__()
    cuda = getattr(library_of(tensor), "cuda", None) if kind == DLPACK_CUDA else None
    select = getattr(cuda, "Device", None) or getattr(cuda, "device", None)
    return select(card) if select else nullcontext()


def _from_dlpack(tensor: Any) -> Array:
    """A view of a tensor on the host, or a copy of one on a device."""
    tensor = detached(tensor)
    try:
        device_type, _ = tensor.__dlpack_device__()
        if device_type == _DLPACK_CPU:
            return np.from_dlpack(tensor)
        with own_card_current(tensor):
            return np.from_dlpack(tensor, device="cpu")
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(
            f"cannot read a {type(tensor).__name__} through DLPack ({error}); "
            "pass a dense array on the CPU, of a type that NumPy has"
        ) from error


def as_vector(data: Any, what: str) -> Array:
    # Arrow turns the nulls of a dictionary-encoded column into values on the way to NumPy.
    if hasattr(data, "to_pylist") and getattr(data, "null_count", None):
        data = data.to_pylist()
    array = as_array(data)
    if array.ndim == 2 and array.shape[1] == 1:
        from sklearn.exceptions import DataConversionWarning

        message = f"A column-vector {what} was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        return array[:, 0]
    if array.ndim != 1:
        got = "None" if data is None else f"shape {array.shape}"
        raise ValueError(f"{what} should be a 1d array with a value for each row; got {got}")
    return array


def as_floats(data: Any, what: str) -> Floats:
    """One float64 for each row, contiguous and aligned."""
    return np.require(as_column(as_vector(data, what), what), np.float64, ["C", "A"])


def is_readable(array: Array) -> bool:
    """Whether the engine can read the array where it lies."""
    return array.dtype in READABLE_TYPES and not is_masked(array)


def float_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """The narrowest float that holds the values: float32 for small types."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def as_column(values: Array, what: str) -> Array:
    """A readable form of a one-dimensional array, with NaN for each missing value."""
    kind = values.dtype.kind
    if kind in _UNSUPPORTED_KINDS:
        _refuse_kind(what, kind)
    if is_readable(values):
        return values
    floats = float_type(values.dtype)
    if is_masked(values):
        unmasked = np.ma.filled(values, 0)
        column = as_column(unmasked, what).astype(floats, copy=False)
        column[np.ma.getmask(values)] = np.nan
        return column
    return _objects_as_floats(values, what) if kind == "O" else values.astype(floats)


def _objects_as_floats(values: Array, what: str) -> Floats:
    types = set(map(type, values))
    if not types <= {bool, int, float, type(None)}:
        values = np.where([is_missing(value) for value in values], np.nan, values)
        types = set(map(type, values))
    for kind, unsupported in _UNSUPPORTED_OBJECTS.items():
        if any(issubclass(found, unsupported) for found in types):
            _refuse_kind(what, kind)
    try:
        return values.astype(np.float64)
    except TypeError as error:
        raise TypeError(f"{what} holds something that is not a number: {error}") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{what} holds something that is not a float64: {error}") from None
