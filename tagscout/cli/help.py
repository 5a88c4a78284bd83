"""Help in the words of the manual, without the Python types and braces that Typer adds."""

import re
from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [re.sub("[{}]", "", piece) for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                name = re.sub(r" <[^|]*>$", "", record[0]).replace("<", "").replace(">", "")
                text = re.sub(r"default: \((.*)\)", r"default: \1", record[1])
                text = re.sub(r"; (\d+<=)?x[<>]=\d+|  \[(x>=\d+|required)\]", "", text)
                sections.setdefault(f"{parameter.param_type_name.title()}s", []).append((name, text))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
