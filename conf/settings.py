"""Checks on the settings that belong to no plugin."""

from tagscout.core.errors import UserError


def check_tag_settings(values: dict) -> None:
    for group, key, options in ("search", "order", ("score", "position")), ("suggest", "method", ("score", "vote")):
        if values[group][key] not in options:
            raise UserError(f"{group}.{key} is {values[group][key]!r}. Choose from: {', '.join(options)}.")
    for group, key, least in ("suggest", "k", 1), ("suggest", "h", 1), ("tag_texts", "most", 0):
        if type(values[group][key]) is not int or values[group][key] < least:
            raise UserError(f"{group}.{key} is {values[group][key]!r}. Give a whole number from {least}.")
    if "TAG" not in str(values["tag_texts"]["prompt"]):
        raise UserError("tag_texts.prompt must have TAG where the tag goes, as in: a photo of TAG")


def check_hunt_settings(values: dict) -> None:
    settings = values["hunts"]
    for key, least in {"budget": 0, "results": 1, "runs": 1, "repeats": 1, "points": 1}.items():
        if (settings[key] is not None or key == "points") and (type(settings[key]) is not int or settings[key] < least):
            raise UserError(f"hunts.{key} is {settings[key]!r}. Give a whole number from {least}.")
    if (ratio := settings["ratio"]) is not None and (type(ratio) not in (int, float) or not 0 < ratio < 1e9):
        raise UserError(f"hunts.ratio is {ratio!r}. Give a number above 0.")
