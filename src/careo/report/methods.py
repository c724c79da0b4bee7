"""The methods section that ends every report."""

import platform
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from typing import Any

from careo import __version__
from careo.core.privacy import without_folders
from careo.report.document import Code, Paragraph, Part, Section
from careo.report.invocation import invocation
from careo.report.voice import Voice


def methods_sections(
    say: Voice, sentences: Sequence[str], origin: Mapping[str, Any], references: Sequence[str] = ()
) -> list[Section]:
    """One paragraph for a paper: `sentences`, then the `versions`, `seed` and `command` of `origin`."""
    versions = origin.get("versions") or _installed_versions()
    closing = [say("common.software", software=[f"{name} {version}" for name, version in versions.items()])]
    if origin.get("seed") is not None:
        closing.append(say("common.seed", seed=str(origin["seed"])))
    parts: list[Part] = [Paragraph(" ".join([*sentences, *closing]))]
    if command := origin.get("command", invocation.get().command):
        text = command if isinstance(command, str) else shlex.join(command)
        parts += [Paragraph(say("common.reproduce"), "aside"), Code(without_folders(text))]
    cited = [Paragraph(reference, "aside") for reference in sorted(set(references))]
    return [Section(say("common.methods"), parts), Section(say("common.references"), cited)]


def _installed_versions() -> dict[str, str]:
    versions = {"careo": __version__, "Python": platform.python_version()}
    for name in ("numpy", "scipy", "scikit-learn"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
