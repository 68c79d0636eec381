"""From filled sheets to each system's means, and the raters' agreement."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from processors.intervals import mean_interval, share_interval
from run_scripts.studies.ratings.agreement import exact_agreement, krippendorff_alpha
from run_scripts.studies.ratings.rubrics import RUBRICS, Rubric
from run_scripts.studies.ratings.sheets import Ratings
from run_scripts.studies.ratings.study import Study

# By item id, then by question: every rater's answer.
Answers = dict[str, dict[str, list[str]]]


def gather_answers(study: Study, sheets: Sequence[Ratings]) -> Answers:
    return {
        name: {
            question: [sheet[name][question] for sheet in sheets if question in sheet.get(name, ())]
            for question in RUBRICS[study.rubric].questions
        }
        for name in study.items
    }


def summarise(study: Study, answers: Answers) -> dict[str, Any]:
    """An item counts once however many rated it, and the intervals are over items."""
    rubric, systems = RUBRICS[study.rubric], {}
    for system, unchanged in study.unchanged.items():
        written = [answers[name] for name, item in study.items.items() if system in item.systems]
        rated = [item for item in written if any(item.values())]
        scores = _item_scores(rated, rubric)
        interval = mean_interval if rubric.ordered else share_interval
        systems[system] = {
            **{column: fmean(values) if values else None for column, values in scores.items()},
            "unchanged": 100 * unchanged / len(study.lines),
            "items": len(rated),
            "intervals": {column: interval(values) for column, values in scores.items()},
        }
    agreement = {}
    for question in rubric.questions:
        units = [item[question] for item in answers.values()]
        alpha = krippendorff_alpha(units, rubric.answers if rubric.ordered else None)
        agreement[question] = {"alpha": alpha, "exact": exact_agreement(units)}
    return {"systems": systems, "agreement": agreement}


def _item_scores(items: Sequence[dict[str, list[str]]], rubric: Rubric) -> dict[str, list[float]]:
    """For a scale, each item's mean. For labels, the percentage of its raters who chose each."""
    if rubric.ordered:
        return {
            question: [fmean(map(int, item[question])) for item in items if item[question]]
            for question in rubric.questions
        }
    [question] = rubric.questions
    return {
        label: [100 * item[question].count(label) / len(item[question]) for item in items] for label in rubric.answers
    }
