"""Measure the lexical judge against human labels: python benchmarks/lexical_agreement.py DATA_DIR."""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from eval_assets.judges.lexical import DEFAULT_THRESHOLD, judge_overlap

SUMMEDITS = Path("summedits/summedits_sales_call.json")
MTRAG = Path("mtrag/govt.jsonl")
THRESHOLDS = [step / 20 for step in range(21)]


class Example(NamedTuple):
    reply: str
    sources: list[str]
    human_passed: bool


class Confusion(NamedTuple):
    """Positive means that the humans passed the reply."""

    tp: int
    fn: int
    fp: int
    tn: int

    @property
    def agreement(self) -> float:
        return (self.tp + self.tn) / sum(self)

    @property
    def tpr(self) -> float:
        return self.tp / (self.tp + self.fn)

    @property
    def tnr(self) -> float:
        return self.tn / (self.tn + self.fp)

    @property
    def balanced_accuracy(self) -> float:
        return (self.tpr + self.tnr) / 2

    @property
    def kappa(self) -> float:
        tp, fn, fp, tn = self
        return 2 * (tp * tn - fn * fp) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def load_summedits(folder: Path, split: str) -> list[Example]:
    rows = json.loads((folder / SUMMEDITS).read_text(encoding="utf-8"))
    return [Example(row["summary"], [row["doc"]], row["label"] == 1) for row in rows if row["split"] == split]


def load_mtrag(folder: Path) -> list[Example]:
    with (folder / MTRAG).open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        Example(
            row["response"],
            [turn["text"] for turn in row["conversation"]] + row["passages"],
            median(row["human_faithfulness"]) >= 3,
        )
        for row in rows
    ]


def confusion(examples: list[Example], verdicts: list[bool]) -> Confusion:
    counts = Counter(zip((example.human_passed for example in examples), verdicts, strict=True))
    return Confusion(counts[True, True], counts[True, False], counts[False, True], counts[False, False])


def judged(examples: list[Example], threshold: float) -> Confusion:
    return confusion(examples, [judge_overlap(example.reply, example.sources, threshold)[0] for example in examples])


def majority(examples: list[Example]) -> Confusion:
    most_pass = 2 * sum(example.human_passed for example in examples) >= len(examples)
    return confusion(examples, [most_pass] * len(examples))


def best_threshold(examples: list[Example]) -> float:
    """Return the threshold with the highest balanced accuracy; the lowest of equals."""
    return max(THRESHOLDS, key=lambda threshold: judged(examples, threshold).balanced_accuracy)


def table_row(data: str, judge: str, result: Confusion) -> str:
    rates = (result.agreement, result.tpr, result.tnr, result.balanced_accuracy, result.kappa)
    cells = [data, judge, str(sum(result)), *map(str, result), *(f"{rate:.3f}" for rate in rates)]
    return f"| {' | '.join(cells)} |"


def table(folder: Path) -> list[str]:
    lines = ["| Data | Judge | n | TP | FN | FP | TN | Agreement | TPR | TNR | Balanced | Kappa |", "|---" * 12 + "|"]
    for name, examples in {
        "SummEdits evaluation": load_summedits(folder, "evaluation"),
        "SummEdits test": load_summedits(folder, "test"),
        "MTRAG": load_mtrag(folder),
    }.items():
        lines.append(table_row(name, f"lexical {DEFAULT_THRESHOLD}", judged(examples, DEFAULT_THRESHOLD)))
        lines.append(table_row(name, "always majority", majority(examples)))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help=f"a folder holding {SUMMEDITS} and {MTRAG}")
    folder = parser.parse_args().data_dir
    for name in (SUMMEDITS, MTRAG):
        if not (folder / name).is_file():
            parser.error(f"{folder / name} does not exist")
    print(f"Best threshold on SummEdits evaluation: {best_threshold(load_summedits(folder, 'evaluation'))}\n")
    print("\n".join(table(folder)))


if __name__ == "__main__":
    main()
