"""Tensors on a CUDA device, against torchmetrics. Each call ends with a number on the host."""

from functools import partial

import torch
from torchmetrics.classification import BinaryF1Score
from torchmetrics.functional.classification import binary_auroc

import fourfold as ff
from benchmarks.harness import Case

M = 1_000_000


def on_device(rows, device):
    random = torch.Generator(device).manual_seed(rows)
    truth = (torch.rand(rows, generator=random, device=device) < 0.3).long()
    return truth, (torch.randn(rows, generator=random, device=device) + 1.5 * truth - 1).sigmoid()


def roc_auc(rows, device="cuda"):
    truth, scores = on_device(rows, device)
    return {
        "fourfold": lambda: ff.evaluate(truth, scores=scores, metrics="auc")["auc"].value,
        "torchmetrics": lambda: binary_auroc(scores, truth).item(),
    }


def f1_updates(rows, updates, device="cuda"):
    """The result is timed too, because an update may leave work for it."""
    truth, scores = on_device(rows, device)

    def ours():
        accumulator = ff.Accumulator(metrics="f1")
        for _ in range(updates):
            accumulator.update_state(truth, scores=scores)
        return accumulator.result()["f1"].value

    def peer():
        metric = BinaryF1Score().to(device)
        for _ in range(updates):
            metric.update(scores, truth)
        return metric.compute().item()

    return {"fourfold": ours, "torchmetrics": peer}


def cases():
    if not torch.cuda.is_available():
        print("Not run: there is no CUDA device.")
        return
    print(torch.cuda.get_device_name())
    yield Case("ROC AUC, 100M float32", partial(roc_auc, 100 * M))
    yield Case("F1, 1,000 updates of 4,096 rows", partial(f1_updates, 4096, 1000), target=3)
    yield Case("F1, 10 updates of 100M rows", partial(f1_updates, 100 * M, 10), target=3)
