"""The colours of the light and the dark theme. Exported diagrams use the light one."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Colours:
    ground: str
    surface: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    tint: str
    alarm: str
    negative: str = "#e68200"
    fill: str = "#0b6fc2"  # behind white text
    pressed: str = "#095a9e"


LIGHT, DARK = (
    Colours(*row.split())
    for row in (
        # ground surface line    text    muted   faint   accent  tint    alarm
        "#f3f5f8 #ffffff #dde1e8 #1b2230 #596374 #a3abb8 #0b6fc2 #e6f1fb #fde8e2",
        "#121519 #1c2027 #323945 #e6e9ee #9ca6b5 #626c7b #55aaf2 #1f3347 #4a2620",
    )
)
