"""A stream in batches of 256, with `result()` and every metric read. Times are for 1,000 batches,
so milliseconds here are microseconds a batch. Then one metric over other evaluation loops."""

from functools import partial

import numpy as np
import torch
import torcheval.metrics as torcheval
import torchmetrics.classification as torchmetrics
from torch.nn.functional import binary_cross_entropy
from torchmetrics import MetricCollection

import fourfold as ff
from benchmarks import inputs
from benchmarks.harness import Case

BATCH, BATCHES, CLASSES = 256, 1000, 10
ROWS = BATCH * BATCHES


def batches(*arrays, kind=torch.from_numpy):
    arrays = [own.astype(np.float32) if own.dtype.kind == "f" else own for own in arrays]
    return [[kind(own[at : at + BATCH]) for own in arrays] for at in range(0, ROWS, BATCH)]


def ours(stream, answers, output="scores", **options):
    def run():
        accumulator = ff.Accumulator(confidence=None, **options)
        if output == "pred":
            for truth, pred in stream:
                accumulator.update_state(truth, pred)
        elif len(stream[0]) == 3:
            for truth, scores, weights in stream:
                accumulator.update_state(truth, scores=scores, weights=weights)
        else:
            for truth, scores in stream:
                accumulator.update_state(truth, scores=scores)
        values = {name: own.value for name, own in accumulator.result().metrics.items()}
        return tuple(values[name] for name in answers)

    return run


def peer(stream, *makers):
    def run():
        metrics = [make() for make in makers]
        for truth, output in stream:
            for metric in metrics:
                metric.update(output, truth)
        return tuple(metric.compute().item() for metric in metrics)

    return run


def grouped(stream, *makers):
    """torchmetrics' quickest way: metrics with the same state are then updated once."""

    def run():
        metrics = MetricCollection({str(at): make() for at, make in enumerate(makers)})
        for truth, output in stream:
            metrics.update(output, truth)
        return tuple(value.item() for value in metrics.compute().values())

    return run


def binary(kind):
    arrays = inputs.binary_probabilities(ROWS)
    tensors = batches(*arrays)
    return {
        "fourfold": ours(batches(*arrays, kind=kind), ["accuracy"]),
        "torcheval, accuracy": peer(tensors, torcheval.BinaryAccuracy),
        "torchmetrics, accuracy": peer(tensors, torchmetrics.BinaryAccuracy),
    }


def binary_logits():
    """As a model with one output unit gives them: a column of logits, and float targets."""
    truth, logits = inputs.binary(ROWS)
    return {
        "fourfold": ours(batches(truth[:, None] * 1.0, logits[:, None]), ["accuracy"], logits=True),
        "torcheval, accuracy": peer(
            batches(truth, logits), partial(torcheval.BinaryAccuracy, threshold=0)
        ),
    }


def weighted():
    stream = batches(*inputs.binary_probabilities(ROWS), inputs.weights(ROWS))

    def weighted_peer():
        auc, loss = torcheval.BinaryAUROC(), torcheval.Mean()
        for truth, scores, weights in stream:
            auc.update(scores, truth, weights)
            losses = binary_cross_entropy(scores, truth.float(), reduction="none")
            loss.update(losses, weight=weights)
        return auc.compute().item(), loss.compute().item()

    return {
        "fourfold": ours(stream, ["roc_auc", "log_loss"]),
        "torcheval, AUC, loss": weighted_peer,
    }


def class_labels():
    stream, size = batches(*inputs.class_labels(ROWS, CLASSES)), {"num_classes": CLASSES}
    return {
        "fourfold": ours(stream, ["f1_macro"], "pred"),
        "torcheval, F1": peer(
            stream, partial(torcheval.MulticlassF1Score, **size, average="macro")
        ),
        "torchmetrics, F1": peer(stream, partial(torchmetrics.MulticlassF1Score, **size)),
    }


def class_scores(logits):
    truth, scores = inputs.class_probabilities(ROWS, CLASSES)
    tensors = batches(truth, scores)
    stream = batches(truth, np.log(scores)) if logits else tensors
    macro = {"num_classes": CLASSES, "average": "macro"}
    names = ("MulticlassF1Score", "MulticlassAUROC")
    return {
        "fourfold": ours(stream, ["f1_macro", "roc_auc_macro"], logits=logits),
        "torcheval, F1, AUC": peer(
            tensors, *(partial(getattr(torcheval, name), **macro) for name in names)
        ),
        "torchmetrics, F1, AUC": grouped(
            stream, *(partial(getattr(torchmetrics, name), **macro) for name in names)
        ),
    }


def logits_of(shape, classes, batches):
    random = np.random.default_rng(classes)
    for _ in range(batches):
        truth = random.integers(classes, size=shape)
        logits = random.standard_normal((*shape, classes), np.float32)
        np.put_along_axis(logits, truth[..., None], 3, -1)
        yield torch.from_numpy(truth), torch.from_numpy(logits)


def one_metric(stream, name, peer_run, output="scores", **options):
    return {"fourfold": ours(stream, [name], output, metrics=name, **options), **peer_run}


def images(k):
    stream = list(logits_of((BATCH,), 1000, 100))
    rival = peer(stream, partial(torcheval.MulticlassAccuracy, k=k))
    name = "accuracy" if k == 1 else f"top_{k}_accuracy"
    return one_metric(stream, name, {"torcheval": rival}, logits=True)


def vocabulary():
    stream = list(logits_of((4, 64), 32_000, 6))
    perplexity = peer(stream, torcheval.Perplexity)
    return one_metric(stream, "log_loss", {"torcheval": lambda: np.log(perplexity())}, logits=True)


def tokens():
    stream = list(logits_of((32, 128), 9, 100))
    for truth, _ in stream:
        truth[:, 90:] = -100

    def rival():
        unpadded = ((truth[kept := truth != -100], logits[kept]) for truth, logits in stream)
        return peer(
            unpadded, partial(torcheval.MulticlassF1Score, num_classes=9, average="macro")
        )()

    return one_metric(stream, "f1_macro", {"torcheval": rival}, logits=True, ignore=-100)


def masks():
    pixels = np.reshape(inputs.class_labels(80 * 256 * 256, 21), (2, 10, 8, 256, 256))
    pixels[0, ..., :20] = 255
    stream = list(zip(*torch.from_numpy(pixels), strict=True))
    jaccard = partial(
        torchmetrics.MulticlassJaccardIndex, 21, ignore_index=255, validate_args=False
    )
    rival = {"torchmetrics": peer(stream, jaccard)}
    return one_metric(stream, "jaccard_macro", rival, "pred", ignore=255)


def tags():
    arrays = (own.reshape(-1, BATCH, 80) for own in inputs.binary_probabilities(150 * BATCH * 80))
    stream = [(y, s.float()) for y, s in zip(*map(torch.from_numpy, arrays), strict=True)]
    rival = peer(stream, partial(torcheval.MultilabelAUPRC, num_labels=80))
    return one_metric(stream, "average_precision_macro", {"torcheval": rival})


def cases():
    yield Case("stream, binary, NumPy batches", partial(binary, np.asarray))
    yield Case("stream, binary, torch batches", partial(binary, torch.from_numpy))
    yield Case("stream, binary, a column of logits", binary_logits, target=None)
    yield Case("stream, binary, weighted", weighted)
    yield Case("stream, 10 classes, predicted labels", class_labels)
    yield Case("stream, 10 classes, probabilities", partial(class_scores, False))
    yield Case("stream, 10 classes, logits", partial(class_scores, True))
    yield Case("loop, accuracy of 100 x 256 images in 1,000 classes", partial(images, 1))
    yield Case("loop, top-5 accuracy of the same", partial(images, 5))
    yield Case("loop, log loss of 6 x 256 tokens in 32,000 classes", vocabulary)
    yield Case("loop, F1 of 100 x 4,096 padded tokens in 9 classes", tokens)
    yield Case("loop, IoU of 10 x 8 masks in 21 classes", masks)
    yield Case("loop, average precision of 150 x 256 rows of 80 labels", tags)
