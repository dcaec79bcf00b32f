"""Which features a build has, and why."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass

from make.errors import ConfigureError
from make.platforms import Feature, Platform, Table


@dataclass(frozen=True)
class Choice:
    feature: Feature
    is_on: bool
    why: str


def parse_requests(text: str, table: Table) -> dict[str, bool]:
    """Of `-jfr,+capstone,pugixml`. The last word on a feature counts."""
    requests = {}
    for word in filter(None, (word.strip() for word in text.split(","))):
        name = word[1:] if word[0] in "+-" else word
        if name not in table.features:
            near = "".join(
                f" (did you mean '{x}'?)" for x in difflib.get_close_matches(name, table.features, 1)
            )
            raise ValueError(
                f"there is no feature '{name}'{near}. The features are {', '.join(table.features)}"
            )
        requests[name] = word[0] != "-"
    return requests


def choose(
    table: Table, platform: Platform, requests: dict[str, bool], obstacle: Callable[[Feature], str | None]
) -> list[Choice]:
    """`obstacle` says why a feature's library is not at hand."""
    choices = []
    for name, feature in table.features.items():
        asked = requests.get(name)
        unavailable = platform.lacks.get(name)
        needs_jfr = name != "jfr" and not feature.for_reading
        if needs_jfr and not requests.get("jfr", "jfr" not in platform.off | platform.lacks):
            unavailable = "only jfr has a use for it"
        unavailable = unavailable or obstacle(feature)
        if asked and unavailable:
            raise ConfigureError(f"the feature {name} is not available for {platform.target}: {unavailable}.")
        if asked is not None:
            choices.append(Choice(feature, asked, "asked for" if asked else "--with-features turns it off"))
        elif reason := unavailable or platform.off.get(name):
            choices.append(Choice(feature, False, reason))
        else:
            choices.append(Choice(feature, True, f"the default for {platform.target}"))
    return choices
