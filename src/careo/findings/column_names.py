"""What a column's name suggests. A name only ever tips the balance: the values must bear it out."""

import re
from collections.abc import Hashable

_ENTITIES = {
    "account", "animal", "author", "client", "customer", "device", "donor", "family", "household", "individual",
    "participant", "patient", "person", "respondent", "session", "speaker", "student", "subj", "subject", "user",
    "cliente", "familia", "hogar", "individuo", "paciente", "participante", "persona", "sujeto", "usuario",
}  # fmt: skip
_LABELS = {"code", "codigo", "código", "key", "name", "nbr", "no", "nombre", "nr", "num", "number"}
_TIMES = {
    "date", "day", "hour", "month", "period", "quarter", "t", "time", "timestamp", "week", "year", "yr",
    "ano", "anio", "año", "dia", "día", "fecha", "hora", "mes", "periodo", "semana", "tiempo", "trimestre",
}  # fmt: skip


def names_an_entity(name: Hashable) -> bool:
    """`patient`, `subject#`, `storeID` and `id_cliente` do; `patient_age` does not."""
    words = _words(name)
    if {"id", "uuid"} & {*words[:1], *words[-1:]} or "".join(words).removesuffix("id") in _ENTITIES:
        return True
    return len(words) == 2 and words[0] in _ENTITIES and words[1] in _LABELS


def names_a_time(name: Hashable) -> bool:
    return not _TIMES.isdisjoint(_words(name))


def _words(name: Hashable) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())
