"""The full report on validation data, during training and after it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Unpack

import keras
import numpy as np
from keras import ops

from fourfold.base.errors import InputError
from fourfold.base.types import Array
from fourfold.evaluation.evaluate import evaluate
from fourfold.evaluation.report import Report
from fourfold.formulas.catalogue import lookup
from fourfold.inputs.settings import Options, read_settings
from fourfold.keras.base import read_count


class ValidationReport(keras.callbacks.Callback):
    """Runs `fourfold.evaluate` on the model's predictions.

    Args:
        validation_data: `(x, y)` or `(x, y, sample_weight)`, or a dataset of such batches.
        log: Metrics to add to each epoch's logs as `val_NAME`, for later callbacks to monitor.
        every: The epochs between reports; None for only the one at the end of training.
        output: The position or name of the output to judge, if the model has several.
        batch_size: The rows to predict at once, for arrays.
        steps: The batches to take from a dataset, if not all.
        verbose: 0 prints nothing, 1 the final report, and 2 every report.
        **options: Those of `fourfold.evaluate`.

    Attributes:
        report: The latest report; after `fit`, that of the model's final weights.
        reports: Each epoch's report, by Keras' epoch number, which starts at 0.
    """

    def __init__(
        self,
        validation_data: Any,
        *,
        log: str | Iterable[str] = (),
        every: int | None = 1,
        output: int | str | None = None,
        batch_size: int | None = None,
        steps: int | None = None,
        verbose: int = 1,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()
        if _is_arrays(validation_data) and len(validation_data) not in (2, 3):
            raise InputError("validation_data must be (x, y) or (x, y, sample_weight).")
        if isinstance(validation_data, Iterator) and steps is None:
            raise InputError(
                "validation_data can be read only once. Pass a dataset or a list of batches, "
                "or steps= if it never ends."
            )
        self._log = [log] if isinstance(log, str) else list(log)
        # A slip should show now, not after an epoch.
        read_settings(options)
        for name in self._log:
            lookup(name)
        self._every = None if every is None else read_count("every", every)
        self._steps = None if steps is None else read_count("steps", steps)
        self._data, self._output, self._options = validation_data, output, options
        self._batch_size, self._verbose = batch_size, verbose
        self.report: Report | None = None
        self.reports: dict[int, Report] = {}

    def on_train_begin(self, logs: Any = None) -> None:
        self.report, self.reports = None, {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._every is not None and (epoch + 1) % self._every == 0:
            report = self.reports[epoch] = self._measure(show=self._verbose > 1)
            if logs is not None:
                logs.update({f"val_{name}": float(report[name]) for name in self._log})

    def on_train_end(self, logs: Any = None) -> None:
        # Anew, because EarlyStopping may have put earlier weights back.
        self._measure(show=self._verbose > 0)

    def _measure(self, show: bool) -> Report:
        if _is_arrays(self._data):
            predicted = self.model.predict(self._data[0], self._batch_size, verbose=0)
            parts = [self._as_rows(self._data, predicted)]
        else:
            # Truth and predictions come from one pass, because a dataset may shuffle.
            parts = [
                self._as_rows(batch, self.model.predict_on_batch(batch[0]))
                for batch in map(_read_batch, islice(self._data, self._steps))
            ]
        if not parts:
            raise InputError("validation_data gave no batch.")
        truth, scores, *weights = map(np.concatenate, zip(*parts, strict=True))
        self.report = evaluate(
            truth, scores=scores, weights=weights[0] if weights else None, **self._options
        )
        if show:
            print(f"\n{self.report}")
        return self.report

    def _as_rows(self, batch: Any, predicted: Any) -> list[Array]:
        """The truth, the scores and any weights. Sequences become rows: their lengths may vary."""
        _, truth, weights = keras.utils.unpack_x_y_sample_weight(batch)
        if keras.tree.is_nested(predicted):
            if self._output is None:
                raise InputError("The model has several outputs: choose one with output=.")
            truth, predicted, weights = (self._chosen(own) for own in (truth, predicted, weights))
        truth, scores = _as_array(truth), _as_array(predicted)
        rows = scores.shape[:-1] if scores.ndim > 1 else scores.shape
        columns = [own.reshape(-1, *own.shape[len(rows) :]) for own in (truth, scores)]
        if weights is not None:
            weights = _as_array(weights)
            if weights.shape == rows[:1]:
                weights = weights.repeat(np.prod(rows[1:], dtype=int))
            columns.append(weights.ravel())
        return columns

    def _chosen(self, outputs: Any) -> Any:
        if not isinstance(outputs, dict | list | tuple):
            return outputs
        names = list(getattr(self.model, "output_names", None) or ())
        key: Any = self._output
        try:
            if isinstance(outputs, dict):
                return outputs[key if isinstance(key, str) else names[key]]
            return outputs[names.index(key) if isinstance(key, str) else key]
        except (LookupError, ValueError):
            raise InputError(f"The model and the data must both have an output {key!r}.") from None


def _is_arrays(data: Any) -> bool:
    is_batch_list = isinstance(data, list) and all(isinstance(own, tuple) for own in data)
    return isinstance(data, tuple | list) and not is_batch_list


def _read_batch(batch: Any) -> Any:
    if not isinstance(batch, tuple | list) or len(batch) not in (2, 3):
        raise InputError("Each batch of validation_data must be (x, y) or (x, y, sample_weight).")
    # The dataset may come from another library than the back end.
    return keras.tree.map_structure(lambda own: own if own is None else _as_array(own), batch)


def _as_array(values: Any) -> Array:
    array = ops.convert_to_numpy(values) if ops.is_tensor(values) else np.asarray(values)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array
