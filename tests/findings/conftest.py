import re
import warnings

import numpy as np
import pytest

import careo
from careo.findings.document import finding_message, opening_paragraphs
from careo.render.document import Paragraph
from careo.render.translator import Translator


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def worded():
    """A result's findings by code. No rule may have been skipped, and both languages must word them in full."""

    def by_code(result):
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "careo skipped")
            findings = result.findings
        for say in (Translator("en"), Translator("es")):
            texts = [finding_message(result._run, finding, say) for finding in findings]
            opening = opening_paragraphs(result._run, Paragraph(""), findings, say)
            for text in (*texts, *(part.text for part in opening)):
                assert not re.search(r"\b(None|nan)\b(?! of)|–|\{[a-z]", text), text
        assert len({finding.code for finding in findings}) == len(findings)
        return {finding.code: finding for finding in findings}

    return by_code


@pytest.fixture
def found(worded):
    def compare(models, X, y, **options):
        return worded(careo.compare(models, X, y, **{"cv": 10, "n_jobs": 1, **options}))

    return compare
