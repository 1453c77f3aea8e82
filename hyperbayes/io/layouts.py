"""The exports of crowdsourcing platforms, a row each. Names match whatever their case and punctuation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..answers.headers import squash


@dataclass(frozen=True)
class Layout:
    name: str
    marks: str
    """Columns that, all present, identify the platform. Alternatives are joined by |."""
    question: str = ""
    """Empty where each column of answers is a question and each row a worker."""
    worker: str = ""
    assignment: str = ""
    answers: str = ""
    """A pattern for the columns that may hold answers; its group is the field's own name."""
    gold: str = ""
    """The column of gold for a field."""
    status: str = ""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Values of `status` whose rows are set aside, and the reason to report."""


LAYOUTS = (
    Layout(
        "MTurk",
        marks="HITId WorkerId AssignmentStatus|AssignmentId|HITTypeId",
        question="HITId",
        worker="WorkerId",
        assignment="AssignmentId",
        answers=r"Answer[._ ](.+)",
        status="AssignmentStatus",
        left_out={"rejected": "rejected"},
    ),
    Layout(
        "Toloka",
        marks="ASSIGNMENT:worker_id",
        question="ASSIGNMENT:task_id",
        worker="ASSIGNMENT:worker_id",
        assignment="ASSIGNMENT:assignment_id",
        answers=r"OUTPUT[:._](.+)",
        gold="GOLDEN:{}",
        status="ASSIGNMENT:status",
        left_out={"rejected": "rejected", "skipped": "skipped", "expired": "expired"},
    ),
    Layout(
        "Appen",
        marks="_unit_id _worker_id _tainted|_trust|_golden|_channel",
        question="_unit_id",
        worker="_worker_id",
        assignment="_id",
        answers=r"(?!_|orig_)(.+)(?<!_gold)(?<!_gold_reason)",
        gold="{}_gold",
        status="_tainted",
        left_out={"true": "tainted", "1": "tainted"},
    ),
    Layout(
        "Label Studio",
        marks="task_id completed_by was_cancelled",
        question="task_id",
        worker="completed_by",
        assignment="annotation_id",
        answers=r"result\.(.+)",
        gold="ground_truth.{}",
        status="was_cancelled",
        left_out={"true": "cancelled"},
    ),
    Layout(
        "Label Studio",  # its CSV and JSON-MIN exports
        marks="id annotator annotation_id lead_time|created_at",
        question="id",
        worker="annotator",
        assignment="annotation_id",
        answers=r"(?!(?:id|annotator|annotation_id|lead_time|created_at|updated_at|agreement)$)(.+)",
    ),
    Layout(
        "Google Forms",
        marks="Timestamp|タイムスタンプ|Horodateur|Zeitstempel|Marcatemporal",
        worker="EmailAddress|Username|Email|メールアドレス|Name|YourName",
        answers=r"(?!(?:(?:Total )?score|スコア|合計点)$)(.+)(?<!\[Score\])(?<!\[Feedback\])",
    ),
)


def position(names: Sequence[Any], alternatives: str) -> int | None:
    """Where the first of some |-joined names is. An exact spelling wins, so `_id` is never `id`."""
    squashed = [squash(str(name)) for name in names]
    for name in filter(None, alternatives.split("|")):
        if name in names:
            return names.index(name)
        if squash(name) in squashed and squash(name) != "id":
            return squashed.index(squash(name))
    return None


def recognise(names: Sequence[Any]) -> Layout | None:
    for layout in LAYOUTS:
        searched = names if layout.question else names[:1]
        if all(position(searched, mark) is not None for mark in layout.marks.split()):
            return layout
    return None
