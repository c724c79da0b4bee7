"""For MkDocs: fills api.md with an entry for every public name."""

import griffe

import careo

FIRST = ["compare", "Comparison"]


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "api.md":
        return markdown
    functions_then_classes = sorted(careo.__all__, key=lambda name: (name[0].isupper(), name))
    names = dict.fromkeys([*FIRST, *functions_then_classes])
    return "\n\n".join([markdown, *map(entry, names)])


def entry(name):
    # Metric's methods serve the package, and are not promised.
    options = "\n    options: {members: false, inherited_members: false}" if name == "Metric" else ""
    return f"::: careo.{name}{options}"


class DefaultsFromSignatures(griffe.Extension):
    """Griffe would give parameters that are described together the default of the first."""

    def on_function(self, *, func, **_):
        sections = func.docstring.parsed if func.docstring else []
        for section in sections:
            if section.kind is griffe.DocstringSectionKind.parameters:
                for described in section.value:
                    if described.name in func.parameters and not described.name.startswith("*"):
                        described.value = func.parameters[described.name].default
