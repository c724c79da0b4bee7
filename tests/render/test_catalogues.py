"""Every language has the same messages, with the same placeholders."""

import ast
from pathlib import Path
from string import Formatter

import pytest

import careo
from careo.render.translator import LANGUAGES, catalogue

SOURCE = Path(careo.__file__).parent
TOPICS = sorted({path.name.partition(".")[0] for path in SOURCE.rglob("*.toml")})


def flat(tree, prefix):
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from flat(value, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", value


def placeholders(message):
    texts = message if isinstance(message, list) else [message]
    return {name for text in texts for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("topic", TOPICS)
@pytest.mark.parametrize("lang", LANGUAGES[1:])
def test_a_translation_has_the_same_keys_and_placeholders(topic, lang):
    english, other = (dict(flat(catalogue(each, topic), topic)) for each in ("en", lang))
    assert other.keys() == english.keys()
    assert {key: placeholders(other[key]) for key in other} == {key: placeholders(english[key]) for key in english}


@pytest.mark.parametrize("topic", TOPICS)
def test_no_sentence_is_left_in_english(topic):
    english, spanish = (dict(flat(catalogue(each, topic), topic)) for each in ("en", "es"))
    copied = [key for key, text in english.items() if spanish.get(key) == text and " the " in str(text)]
    assert [key for key in copied if "reference" not in key] == []


def test_every_key_that_the_code_spells_out_exists():
    known = {key for topic in TOPICS for key, _ in flat(catalogue("en", topic), topic)}
    spelled = {
        node.args[0].value
        for path in SOURCE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)
        if getattr(node.func, "id", getattr(node.func, "attr", "")) in ("say", "Note")
    }
    assert len(spelled) > 50
    assert sorted(key for key in spelled if key not in known and f"{key}.other" not in known) == []
