"""Covert et al., "Learning to Maximize Mutual Information for Dynamic Feature Selection" (ICML 2023)."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import torch
from sklearn.preprocessing import QuantileTransformer
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gumbel_softmax

from pslpipe import BoolArray, FloatArray, number_option
from pslpipe_plugins.dynamic.task import Task

BLOCKED = 1e6


@attrs.frozen
class Gdfs:
    """A predictor and a policy network, both on `[x·mask, mask]`. The defaults are the authors' for their spam table.

    The predictor is pretrained on random masks. Then both train on greedy steps, with the next feature drawn from the
    Concrete distribution at `temperatures` that fall from 1 to 0.1. Each phase ends after `epochs`, or once the
    validation loss has not improved for `patience` epochs.
    """

    hidden: int = number_option(128, 1, whole=True)
    dropout: float = number_option(0.3, 0.0, 0.9)
    learning_rate: float = number_option(1e-3, 1e-9)
    batch_size: int = number_option(128, 1, whole=True)
    temperatures: int = number_option(5, 2, whole=True)
    epochs: int = number_option(40, 1, whole=True)
    patience: int = number_option(8, 1, whole=True)
    device: str = "cpu"

    def __call__(self, task: Task) -> Networks:
        threads = torch.get_num_threads()
        with torch.random.fork_rng(devices=[] if self.device == "cpu" else [self.device]):
            torch.manual_seed(task.seed)
            torch.set_num_threads(1)  # the matrices are too small to share, and the result must not depend on threads
            try:
                return Training(self, task).run()
            finally:
                torch.set_num_threads(threads)


class Networks(nn.Module):  # type: ignore[misc]
    """The fitted strategy."""

    feature_of: Tensor
    costs: Tensor

    def __init__(self, options: Gdfs, task: Task) -> None:
        super().__init__()
        n_features = len(task.features.costs)

        def network(n_outputs: int) -> nn.Sequential:
            sizes = [(task.X.shape[1] + n_features, options.hidden), (options.hidden, options.hidden)]
            hidden = [layer for size in sizes for layer in (nn.Linear(*size), nn.ReLU(), nn.Dropout(options.dropout))]
            return nn.Sequential(*hidden, nn.Linear(options.hidden, n_outputs))

        self.predictor, self.policy = network(task.n_classes), network(n_features)
        self.ranks = QuantileTransformer(n_quantiles=min(200, len(task.X)), random_state=task.seed).fit(task.X)
        ranked = np.ma.masked_invalid(self.ranks.transform(task.X))
        self.mean, self.scale = ranked.mean(axis=0).filled(0), np.maximum(ranked.std(axis=0).filled(1), 1e-6)
        self.register_buffer("feature_of", torch.as_tensor(task.features.feature_of, dtype=torch.long))
        self.register_buffer("costs", torch.as_tensor(task.features.costs, dtype=torch.float32))

    def tensors(self, values: FloatArray) -> tuple[Tensor, Tensor]:
        """Standardised ranks with 0 for a gap, and 1 for each feature that has a value."""
        x = torch.as_tensor(
            (self.ranks.transform(values) - self.mean) / self.scale, dtype=torch.float32, device=self.costs.device
        )
        known = x.new_zeros(len(x), len(self.costs)).index_add_(1, self.feature_of, x.isfinite().float())
        return x.nan_to_num(), (known > 0).float()

    def inputs(self, x: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([x * mask[..., self.feature_of], mask], dim=-1)

    def priorities(self, seen: FloatArray, asked: BoolArray) -> FloatArray:
        return np.asarray(self._apply_to(self.policy, seen).cpu().numpy())

    def predict_proba(self, seen: FloatArray) -> FloatArray:
        return np.asarray(self._apply_to(self.predictor, seen).double().softmax(dim=1).cpu().numpy())

    def _apply_to(self, network: nn.Module, seen: FloatArray) -> Tensor:
        with torch.no_grad():
            output: Tensor = network(self.inputs(*self.tensors(seen)))
        return output


class Training:
    def __init__(self, options: Gdfs, task: Task) -> None:
        self.options, self.budget = options, task.budget
        self.networks = Networks(options, task)
        self.networks.to(options.device)
        self.x, self.available = self.networks.tensors(task.X)
        self.y = torch.as_tensor(task.y, dtype=torch.long, device=options.device)
        rows = torch.randperm(len(self.y), device=options.device)
        self.held_out, self.rows = rows[: max(len(rows) // 10, 1)], rows[max(len(rows) // 10, 1) :]
        # The paper has no costs. Here a step keeps only this share of the mean gain, so that a dear feature must gain more.
        costs = self.networks.costs
        self.discount = (costs[costs > 0].min() / costs).clamp(max=1)

    def run(self) -> Networks:
        fixed = self._random_masks(len(self.held_out), repeats=5)
        self._phase(
            self.networks.predictor,
            lambda rows: self._loss(rows, self._random_masks(len(rows), 2)),
            lambda: self._loss(self.held_out, fixed),
        )
        phases = []
        for temperature in np.geomspace(1, 0.1, self.options.temperatures):
            loss = self._phase(
                self.networks, functools.partial(self._greedy_loss, temperature=float(temperature)), self._hard_loss
            )
            phases.append((loss, copy.deepcopy(self.networks.state_dict())))
        self.networks.load_state_dict(min(phases, key=lambda phase: phase[0])[1])
        self.networks.eval()
        return self.networks

    def _phase(
        self, trained: nn.Module, loss_of: Callable[[Tensor], Any], validation_loss: Callable[[], Tensor]
    ) -> float:
        """Train until the validation loss stalls, and go back to its best epoch."""
        optimiser = torch.optim.Adam(trained.parameters(), lr=self.options.learning_rate, fused=True)
        best, best_epoch, best_state = np.inf, 0, {}
        for epoch in range(self.options.epochs):
            self.networks.train()
            for rows in self.rows[torch.randperm(len(self.rows))].split(self.options.batch_size):
                optimiser.zero_grad()
                loss_of(rows).backward()
                optimiser.step()
            self.networks.eval()
            with torch.no_grad():
                loss = float(validation_loss())
            if loss < best:
                best, best_epoch, best_state = loss, epoch, copy.deepcopy(self.networks.state_dict())
            elif epoch - best_epoch >= self.options.patience:
                break
        self.networks.load_state_dict(best_state)
        return float(best)

    def _random_masks(self, n_rows: int, repeats: int) -> Tensor:
        shape, device = (repeats, n_rows, len(self.networks.costs)), self.options.device
        return (torch.rand(shape, device=device) < torch.rand(*shape[:2], 1, device=device) ** 2).float()

    def _loss(self, rows: Tensor, masks: Tensor, reduction: str = "mean") -> Tensor:
        """The cross-entropy under `masks[step, row, feature]`."""
        logits = self.networks.predictor(self.networks.inputs(self.x[rows], masks * self.available[rows]))
        return cross_entropy(logits.flatten(0, 1), self.y[rows].repeat(len(masks)), reduction=reduction)

    @torch.no_grad()  # type: ignore[untyped-decorator]
    def _roll_out(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The hard masks before each step and after the last, and what each step may not choose.

        No gradient passes from one step to the next, so all steps can then be trained as one batch.
        """
        networks, x, available = self.networks, self.x[rows], self.available[rows]
        masks, closed = [torch.zeros_like(available)], list[Tensor]()
        was_training = networks.policy.training
        networks.policy.eval()
        while True:
            left = self.budget * (1 + 1e-6) - masks[-1] @ networks.costs
            blocked = (masks[-1] > 0) | (networks.costs > left[:, None])
            if blocked.all():
                networks.policy.train(was_training)
                return torch.stack(masks), torch.stack(closed)
            logits = networks.policy(networks.inputs(x, masks[-1] * available)) - BLOCKED * blocked
            closed.append(blocked)
            masks.append(
                masks[-1] + torch.zeros_like(available).scatter_(1, logits.argmax(dim=1, keepdim=True), 1) * ~blocked
            )

    def _greedy_loss(self, rows: Tensor, temperature: float) -> Tensor:
        masks, blocked = self._roll_out(rows)
        before, networks = masks[:-1], self.networks
        logits = networks.policy(networks.inputs(self.x[rows], before * self.available[rows])) - BLOCKED * blocked
        drawn = gumbel_softmax(logits, tau=temperature) * ~blocked
        after = self._loss(rows, torch.maximum(before, drawn), "none")
        if self.discount.min() < 1:
            with torch.no_grad():
                gain = (self._loss(rows, before, "none") - after).mean()
            after = after + gain.clamp(min=0) * (1 - drawn @ self.discount).flatten()
        # The empty mask too, which no step leads to.
        return (after.sum() + self._loss(rows, before[:1], "sum")) / len(after)

    def _hard_loss(self) -> Tensor:
        return self._loss(self.held_out, self._roll_out(self.held_out)[0][1:])
