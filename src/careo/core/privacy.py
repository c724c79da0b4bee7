"""Runs and reports get passed around, so they hold no secret and no name of a folder."""

import hashlib
import re
from typing import Any

import numpy as np

HIDDEN = "…"

_SECRET_NAME = r"\w*(?:(?<![a-z])(?:key|token|pwd|pin|auth)(?![a-z])|apikey|secret|passw|credential|authoriz)\w*"
_SECRET_ARGUMENT = re.compile(rf"""(?i)\b({_SECRET_NAME}["']?\s*[=:]\s*)("[^"]*"|'[^']*'|[^\s,)}}&]+)""")
_LOGIN_IN_A_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_EMAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_FOLDERS = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:|~|\.\.?)?[/\\][^"'\n]*[/\\]"""  # In quotes, a path may hold spaces.
    r"""|(?<![\w:/\\.)\]])(?:[A-Za-z]:|~|\.\.?)?(?:[/\\]+[^\s/\\"']+)+[/\\]"""
)
_PLACE_NAME = re.compile(r"(?i)memory|dir|path|file|folder|url|host|fill_value")
_OPTION = re.compile(r"[\w:+-]{1,30}")


def is_secret_name(name: str) -> bool:
    return re.fullmatch(_SECRET_NAME, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace("-", "_")) is not None


def keepable(name: str, value: Any, *, of_a_library: bool) -> Any:
    """A parameter's value as a run keeps it. Text that is no library's option becomes a short digest."""
    if value is None or isinstance(value, bool):
        return value
    if is_secret_name(name):
        return HIDDEN
    if not isinstance(value, str) or (of_a_library and _OPTION.fullmatch(value) and not _PLACE_NAME.search(name)):
        return value
    return HIDDEN + hashlib.sha256(value.encode(errors="replace")).hexdigest()[:4]


def without_secrets(text: str) -> str:
    """Without what shows by its form: arguments such as `api_key=`, logins, e-mail addresses and folders."""
    text = _SECRET_ARGUMENT.sub(rf'\1"{HIDDEN}"', text)
    return without_folders(_EMAIL_ADDRESS.sub(HIDDEN, _LOGIN_IN_A_URL.sub(HIDDEN, text)))


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)


def value_text(parameter: str, value: Any, *, short: bool = True) -> str:
    """For a model's name, which is one line."""
    if is_secret_name(parameter.rpartition("__")[2]):
        return HIDDEN
    if short and isinstance(value, float | np.floating):
        return str(float(f"{value:.6g}"))
    return without_secrets(" ".join(str(value).split()))
