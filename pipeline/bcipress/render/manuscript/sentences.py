"""A release's notes and descriptions, which read as entries of a list, as whole sentences."""

import re

from bcipress.prose import full_stop

_OPENINGS = {
    r"(\d+ channels?): ": r"The signals had \1: ",
    r"(\d+ channels?), without ": r"It used \1, without ",
    r"Over each whole recording: ": "Each whole recording first went through ",
    r"Windows of ": "Trials were windows of ",
    r"The window from ": "A trial was the window from ",
    r"Each trial or clip as a whole": "Each trial or clip was taken as a whole",
    r"Within each window: ": "Each window went through ",
    r"The windows’ rate is ": "The windows’ sampling rate was ",
    r"Classes: ": "The classes were ",
    r"Targets?: ": "The models predicted ",
    r"Channels: ": "It used the channels ",
    r"Further steps: ": "Its windows also went through ",
    r"Features: ": "Its features were ",
    r"Model: always ": "It always answered ",
    r"Model: ": "Its model was ",
    r"(Student’s 95% intervals|95% \w+ intervals) (?=over|from)": r"The intervals were \1 ",
}


def as_sentences(text: str | None) -> str:
    for entry, opening in _OPENINGS.items():
        text = re.sub(rf"(?:^|(?<=\. )){entry}", opening, text or "")
    return full_stop(text) if text else ""
