"""Checks on the settings that belong to no plugin."""

from typing import Any

from tagscout.core.errors import UserError, check_number, check_positive, check_whole

CHOICES = {"search.order": ("score", "position"), "suggest.method": ("score", "vote")}
# Whole numbers, each with its least value.
WHOLE = {
    "neighbours.k": 1,
    "neighbours.approximate_from": 0,
    "tag_texts.most": 0,
    "suggest.k": 1,
    "suggest.h": 1,
    "prune.keep": 1,
    "evaluation.seed": 0,
    "hunts.points": 1,
}
WHOLE_OR_NULL = {"evaluation.photos": 1, "hunts.budget": 0, "hunts.results": 1, "hunts.runs": 1, "hunts.repeats": 1}


def check_settings(values: dict[str, Any]) -> None:
    def setting(name: str) -> Any:
        group, _, key = name.partition(".")
        return values[group][key]

    for name, options in CHOICES.items():
        if setting(name) not in options:
            raise UserError(f"{name} is {setting(name)!r}. Choose from: {', '.join(options)}.")
    for name, least in (WHOLE | WHOLE_OR_NULL).items():
        check_whole(name, setting(name), least, nullable=name in WHOLE_OR_NULL)
    for name, most in {"neighbours.recall": 1, "evaluation.hidden": 0.99, "hunts.ratio": 1e9}.items():
        check_positive(name, setting(name), nullable=name == "hunts.ratio")
        check_number(name, setting(name), most, nullable=True)
    if "TAG" not in str(setting("tag_texts.prompt")):
        raise UserError("tag_texts.prompt must have TAG where the tag goes, as in: a photo of TAG")
