"""The C library speaks of the command's flags. A Python caller wrote keywords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

# A flag, perhaps with a value: what was given, a placeholder, or a word that is being advised.
_FLAG = re.compile(
    r"(?<![^ (])--(?P<name>[a-z-]+)"
    r"(?: '(?P<given>\S*)'| (?P<placeholder>[A-Z])\b|(?:(?<=--op) |(?= global) )(?P<word>\w+))?"
)

_NUMBER = r"-?[\d.]+(e[-+]\d+)?"

# The flags that the package fills in from the arrays, where the caller has not.
_FROM_ARRAYS = {
    "type": "the input's type",
    "out-type": "the output's type",
    "index-type": "the indices' type",
}

# The refusals that need more than new names for their flags.
_REPHRASED = {
    r"min_count needs a fill \(fill\) .* and (\w+) has no (\S+)": (
        r"a window with fewer than min_count values needs a fill, and the result's type \1 has "
        r"no \2; pass a fill= that it holds"
    ),
    r"(op=.* is not one of .*)avg, (.*)own, (.*)": r"\1mean, avg, \2\3; op_file= takes your own",
}


def keyword(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _literal(text: str) -> str:
    if re.fullmatch(rf"{_NUMBER}(,{_NUMBER})+", text):
        return f"({text.replace(',', ', ')})"
    return text if re.fullmatch(f"{_NUMBER}|True|False", text) else repr(text)


def _reword(match: re.Match[str], flags: str) -> str:
    name, value = match["name"], match["given"] or match["word"]
    if name in _FROM_ARRAYS and f" --{name}=" not in flags:
        return f"{_FROM_ARRAYS[name]} {value or ''}".rstrip()
    value = _literal(value) if value else match["placeholder"]
    return f"{keyword(name)}={value}" if value else keyword(name)


@contextmanager
def refusals_in_keywords(flags: str) -> Iterator[None]:
    """`flags` is the part of the problem line that came from keywords."""
    try:
        yield
    except ValueError as error:
        message = _FLAG.sub(lambda match: _reword(match, flags), str(error))
        for pattern, phrase in _REPHRASED.items():
            message = re.sub(pattern, phrase, message)
        error.args = (message,)
        raise


def name_buffers(message: str, pooled_role: str) -> str:
    """The library's y and dx are the caller's `out`, and an unpooling's dy is the caller's y."""
    names = {"y": "out", "dx": "out", "dy": pooled_role}
    return re.sub(r"\b(y|dx|dy)\b", lambda match: names[match[0]], message)
