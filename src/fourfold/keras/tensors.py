"""Where the work is done: in NumPy if the values are at hand, and otherwise by the back end."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias

import keras
import numpy as np
from keras import ops

from fourfold.base.blocks import by_column
from fourfold.keras import host
from fourfold.summaries.scores import is_narrow

Tensor: TypeAlias = Any
"""The back end's, or a NumPy array."""

BACKEND = keras.backend.backend()

if BACKEND == "jax":
    import jax

    _handed_to_jax = jax.jit(lambda array: array)  # quicker than `jax.numpy.asarray`
elif BACKEND == "tensorflow":
    import tensorflow as tf
elif BACKEND == "torch":
    import torch


def on_host(values: Tensor) -> bool:
    return isinstance(values, (np.ndarray, np.generic))


def library_of(values: Tensor) -> Any:
    return host if on_host(values) else ops


def side_by_side(*values: Any) -> list[Tensor]:
    """All as NumPy arrays if none is being traced or on an accelerator, or else all as tensors."""
    if not _are_at_hand(values):
        values = tuple(
            own if own is None or on_host(own) or ops.is_tensor(own) else ops.convert_to_tensor(own)
            for own in values
        )
        if not _are_at_hand(values):
            return [ops.convert_to_tensor(own) if on_host(own) else own for own in values]
    return [own if own is None else _as_array(own) for own in values]


def as_tensor(values: Tensor, dtype: str) -> Tensor:
    if not on_host(values):
        return ops.cast(values, dtype)
    if BACKEND == "torch":
        return ops.convert_to_tensor(torch.from_numpy(np.array(values)), dtype)
    array = np.array(values, dtype)
    return _handed_to_jax(array) if BACKEND == "jax" else ops.convert_to_tensor(array, dtype)


def for_row_work(values: Tensor) -> Tensor:
    """The same values, laid out so that NumPy is quick to reduce each row."""
    if on_host(values) and values.ndim == 2 and is_narrow(values):
        return by_column(values)
    return values


def without_warnings() -> AbstractContextManager[Any]:
    """NumPy alone warns of 0/0 and of NaN, both of which the metrics expect."""
    return nullcontext() if _torch_is_compiling() else np.errstate(all="ignore")


def _torch_is_compiling() -> bool:
    """It traces NumPy's calls too."""
    return BACKEND == "torch" and torch.compiler.is_compiling()


def _are_at_hand(values: tuple[Any, ...]) -> bool:
    return all(own is None or _is_at_hand(own) for own in values)


def _is_at_hand(values: Tensor) -> bool:
    if _torch_is_compiling():
        return False
    if on_host(values):
        return True
    if BACKEND == "torch":  # a subclass may be sharded, or hold no values
        return type(values) in (torch.Tensor, torch.nn.Parameter) and values.is_cpu
    if BACKEND == "jax":
        is_concrete = isinstance(values, jax.Array) and not isinstance(values, jax.core.Tracer)
        return is_concrete and getattr(values.device, "platform", None) == "cpu"
    if BACKEND == "tensorflow":
        is_dense = isinstance(values, (tf.Tensor, tf.Variable))
        return tf.executing_eagerly() and is_dense and "CPU" in values.device
    return False


def _as_array(values: Tensor) -> Tensor:
    if BACKEND == "torch" and not on_host(values):
        values = (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)
    elif BACKEND == "tensorflow" and isinstance(values, tf.Variable):
        values = values.value()  # NumPy takes twice as long to read the variable itself
    return np.asarray(values)
