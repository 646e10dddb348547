"""Trials of telling damage from change, on machines recorded healthy and faulty at several speeds and loads.

A node commissions on one healthy recording of each duty. Every trial starts from a copy of it and plays one other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.vibration import injection
from qapla_device.vibration_learner import Learner, Nameplate

KINDS = ("harmless", "bothered", "known", "told", "unseen", "named", "misnamed", "worn", "doubted")
FAULT_NAMES = {"bearing", "imbalance", "misalignment", "looseness", "cavitation"}
COMMISSIONING_BURSTS, SPELL_BURSTS, TRIAL_BURSTS = 160, 8, 36
INJECTED_TAKES = 12  # For each machine.
SPEED_MARGIN = 0.03

Shares = dict[str, float]  # By kind of trial.
MakeLearner = Callable[..., Learner]


@dataclass(frozen=True, eq=False)
class Take:
    """One state of a machine on one occasion."""

    stretches_g: NDArray[np.float32]
    fault: str
    duty: int
    shaft_hz: float
    injected: injection.Spoiler | None = None

    def bursts(self, rate_hz: float, count: int, rng: np.random.Generator) -> Iterator[NDArray[np.float32]]:
        length = min(round(rate_hz), self.stretches_g.shape[1] * 7 // 8)
        for index, start in enumerate(rng.choice(self.stretches_g.shape[1] - length, count, replace=False)):
            burst = self.stretches_g[index % len(self.stretches_g), start : start + length]
            yield self.injected(burst, rng) if self.injected else burst


class Trial(NamedTuple):
    kind: str  # "worn" with no baseline; "known" if every duty was taught; else "unseen".
    taught: tuple[Take, ...]
    take: Take

    @property
    def is_new_speed(self) -> bool:
        return all(abs(known.shaft_hz / self.take.shaft_hz - 1) >= SPEED_MARGIN for known in self.taught)


class Verdict(NamedTuple):
    trial: Trial
    alarmed: bool
    finding: str | None
    symptoms_db: NDArray[np.float64]  # A row for each burst that was measured.
    errors_db: NDArray[np.float64]  # The same, by band.


@dataclass(frozen=True)
class Machine:
    name: str
    rate_hz: float
    takes: list[Take]
    is_told_speeds: bool = True
    _checkpoints: dict[object, bytes] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, path: Path) -> "Machine":
        with np.load(path) as file:
            stretches_g = (file["stretches"] * file["g_per_count"]).astype(np.float32)
            runs, facts = file["run"], (file["fault"], file["condition"], file["shaft_hz"])
            takes = [
                Take(stretches_g[runs == run], *(column[runs == run][0].item() for column in facts))
                for run in np.unique(runs)
            ]
            return cls(path.stem, float(file["rate_hz"]), takes)

    def trials(self) -> Iterator[Trial]:
        yield from (Trial("worn", (), take) for take in self.takes if take.fault in ("healthy", "bearing"))
        by_duty: dict[int, Take] = {}
        for take in self.takes:
            if take.fault == "healthy":
                by_duty.setdefault(take.duty, take)
        first = tuple(by_duty.values())
        yield from (Trial("known", first, take) for take in self.takes if first and take not in first)
        speeds = {tuple(t.duty for t in first if abs(t.shaft_hz / take.shaft_hz - 1) < SPEED_MARGIN) for take in first}
        for hidden in sorted(speeds | {(duty,) for duty in by_duty}):
            faulty = [t for t in self.takes if hidden in speeds and t.duty in hidden and t.fault != "healthy"]
            if taught := tuple(take for take in first if take.duty not in hidden):
                yield from (Trial("unseen", taught, take) for take in [*(by_duty[duty] for duty in hidden), *faulty])

    def injected_trials(self) -> Iterator[Trial]:
        rng = np.random.default_rng(list(self.name.encode()))
        harmless = [trial for trial in self.trials() if trial.taught and trial.take.fault == "healthy"]
        for index in range(INJECTED_TAKES if harmless else 0):
            trial, fault = harmless[rng.integers(len(harmless))], injection.FAULTS[index % len(injection.FAULTS)]
            spoil = injection.spoiler(fault, self.rate_hz, trial.take.shaft_hz, rng)
            yield trial._replace(take=replace(trial.take, fault=fault, injected=spoil))

    def play(self, trial: Trial, make: MakeLearner = Learner, bursts: int = TRIAL_BURSTS, **fit: object) -> Verdict:
        """What a node learns does not depend on `fit`, so one commissioning serves every fit."""
        rng, speeds_rpm = np.random.default_rng(0), [60 * take.shaft_hz for take in self.takes]
        rpm = min(speeds_rpm) * (1 - SPEED_MARGIN), max(speeds_rpm) * (1 + SPEED_MARGIN)
        options = {"learn_bursts": COMMISSIONING_BURSTS, "nameplate": Nameplate(rpm) if self.is_told_speeds else None}
        if (make, trial.taught) not in self._checkpoints:
            learner = make(self.rate_hz, **options)
            for spell in range(COMMISSIONING_BURSTS // SPELL_BURSTS if trial.taught else 0):
                for burst in trial.taught[spell % len(trial.taught)].bursts(self.rate_hz, SPELL_BURSTS, rng):
                    learner.observe(burst)
            self._checkpoints[make, trial.taught] = learner.checkpoint()
        learner, alarmed, symptoms_db, errors_db = make(self.rate_hz, **options, **fit), False, [], []
        learner.resume(self._checkpoints[make, trial.taught])
        for burst in trial.take.bursts(self.rate_hz, bursts, np.random.default_rng(1)):
            result = learner.observe(burst, effort="none")
            alarmed |= result.state == "alarm"
            if result.running and result.sensor == "ok":
                symptoms_db.append(learner.symptoms_db())
                errors_db.append(learner.errors_db())
        return Verdict(trial, alarmed, result.finding, np.array(symptoms_db), np.array(errors_db))


def load_machines(folder: Path) -> list[Machine]:
    return [Machine.load(path) for path in sorted(folder.glob("*.npz"))]


def tally(verdicts: list[Verdict]) -> Shares:
    met = defaultdict(list)
    for (kind, _, take), alarmed, finding, *_ in verdicts:
        accused, noted = alarmed or finding in FAULT_NAMES, finding == "unnamed_change"
        if take.fault == "healthy":
            met["doubted" if kind == "worn" else "harmless"].append(accused)
            if kind != "worn" and not accused:
                met["bothered"].append(noted)
            continue
        met[kind].append(finding == "bearing" if kind == "worn" else alarmed)
        if kind == "known":
            met["told"].append(accused or noted)
            met["misnamed"].append(finding in {"bearing", "imbalance"} - {take.fault})
            if take.fault in ("bearing", "imbalance"):
                met["named"].append(finding == take.fault)
    return {kind: float(np.mean(values)) for kind, values in met.items()}


def mean_shares(machines: list[Shares]) -> Shares:
    kinds = [kind for kind in KINDS if any(kind in shares for shares in machines)]
    return {kind: float(np.mean([shares[kind] for shares in machines if kind in shares])) for kind in kinds}


TABLE_HEAD = f"| | {' | '.join(KINDS)} |\n|{'---|' * (len(KINDS) + 1)}"


def table_row(title: str, shares: Shares) -> str:
    return f"| {title} | {' | '.join(f'{shares[kind]:.0%}' if kind in shares else '' for kind in KINDS)} |"
