"""The methods section that ends every report."""

import platform
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata

from careo import __version__
from careo.render.document import Code, Document, Paragraph, Section
from careo.render.translator import Translator


def methods_sections(
    say: Translator,
    sentences: Sequence[str],
    references: Sequence[str] = (),
    *,
    seed: int | None = None,
    versions: Mapping[str, str] | None = None,
) -> list[Section]:
    """One paragraph for a paper: the sentences, the software and the seed. Then the references."""
    software = [f"{name} {version}" for name, version in (versions or _installed_versions()).items()]
    closing = [say("common.software", software=software)]
    if seed is not None:
        closing.append(say("common.seed", seed=str(seed)))
    cited = [Paragraph(reference, "aside") for reference in sorted(set(references))]
    paragraph = Paragraph(" ".join([*sentences, *closing]))
    return [Section(say("common.methods"), [paragraph]), Section(say("common.references"), cited)]


def with_command(document: Document, command: str, say: Translator) -> Document:
    """The document, with the command that reproduces it at the end of its methods."""
    from careo.core.privacy import without_folders  # It loads NumPy, which `--help` does without.

    def details() -> Iterator[Section]:
        for section in document.details():
            if section.title == say("common.methods"):
                parts = [*section.parts, Paragraph(say("common.reproduce"), "aside"), Code(without_folders(command))]
                section = replace(section, parts=parts)
            yield section

    return replace(document, details=details)


def _installed_versions() -> dict[str, str]:
    versions = {"careo": __version__, "Python": platform.python_version()}
    for name in ("numpy", "scipy", "scikit-learn"):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
