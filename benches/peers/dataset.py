"""Reads one seed's folder, as `visuomotor bench campus --dump` writes it."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Step:
    image: Path
    action: int
    reward: float
    next_image: Path | None


@dataclass(frozen=True)
class Probe:
    image: Path
    held_out: bool
    optimal_values: list[float]


@dataclass(frozen=True)
class Dataset:
    actions: list[str]
    steps: list[Step]
    probes: list[Probe]

    @staticmethod
    def read(folder: Path) -> "Dataset":
        with (folder / "probes.csv").open(newline="") as file:
            header, *rows = csv.reader(file)
        actions = header[2:]
        probes = [Probe(folder / row[0], row[1] == "true", [float(value) for value in row[2:]]) for row in rows]
        with (folder / "interactions.csv").open(newline="") as file:
            steps = [
                Step(
                    folder / row["image"],
                    actions.index(row["action"]),
                    float(row["reward"]),
                    folder / row["next_image"] if row["next_image"] else None,
                )
                for row in csv.DictReader(file)
            ]
        return Dataset(actions, steps, probes)

    def learning_images(self) -> list[Path]:
        return sorted({image for step in self.steps for image in (step.image, step.next_image) if image})

    def test_images(self) -> list[Path]:
        return [probe.image for probe in self.probes if probe.held_out]

    def test_error(self, chosen: list[int]) -> float:
        """The share of test images whose chosen action is not optimal."""
        optimal = [probe.optimal_values for probe in self.probes if probe.held_out]
        wrong = [values[action] < max(values) - 1e-6 for values, action in zip(optimal, chosen, strict=True)]
        return sum(wrong) / len(wrong)
