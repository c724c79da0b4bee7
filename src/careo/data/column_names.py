"""What a column's name suggests. A name only ever tips the balance: the values must bear it out."""

import re
from collections.abc import Hashable

from careo.core.dataset import Column

_ENTITIES = {
    "account", "animal", "author", "client", "customer", "device", "donor", "family", "household", "individual",
    "participant", "patient", "person", "respondent", "session", "speaker", "student", "subj", "subject", "user",
    "cliente", "familia", "hogar", "individuo", "paciente", "participante", "persona", "sujeto", "usuario",
}  # fmt: skip
_LABELS = {"code", "codigo", "código", "key", "name", "nbr", "no", "nombre", "nr", "num", "number"}

_CONTACTS = {"address", "email", "mail", "name", "phone", "surname", "apellido", "correo", "nombre", "telefono"}
_TIMES = {
    "date", "day", "hour", "month", "period", "quarter", "t", "time", "timestamp", "week", "year", "yr",
    "ano", "anio", "año", "dia", "día", "fecha", "hora", "mes", "periodo", "semana", "tiempo", "trimestre",
}  # fmt: skip

_ORIGINS = {
    "bday", "born", "built", "construction", "dob", "established", "founded", "founding", "manufacture",
    "manufactured", "yob", "construccion", "construcción", "fabricacion", "fabricación", "fnac", "nac",
}  # fmt: skip


def names_an_entity(name: Hashable) -> bool:
    """`patient`, `subject#`, `storeID` and `id_cliente` do; `patient_age` does not."""
    words = words_in(name)
    if {"id", "uuid"} & {*words[:1], *words[-1:]} or "".join(words).removesuffix("id") in _ENTITIES:
        return True
    return len(words) == 2 and words[0] in _ENTITIES and words[1] in _LABELS


def names_a_time(name: Hashable) -> bool:
    return not _TIMES.isdisjoint(words_in(name))


def words_in(name: Hashable, *, digits: bool = False) -> list[str]:
    """In lower case. With `digits`, those are letters too, as in `r2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()
    return re.findall(r"[^\W_]+" if digits else r"[^\W\d_]+", spaced)


def is_identifying(column: Column) -> bool:
    """Whether its values may say who a row is about."""
    return (
        column.role in ("identifier", "text")
        or names_an_entity(column.name)
        or not _CONTACTS.isdisjoint(words_in(column.name))
    )


def names_an_origin(name: Hashable) -> bool:
    """A date such as `BIRTH` or `year_built` says how old the subject is, not when the row came about."""
    words = words_in(name)
    return not _ORIGINS.isdisjoint(words) or any(stem in "".join(words) for stem in ("birth", "nacim"))


def names_an_age(name: Hashable) -> bool:
    return not {"age", "edad"}.isdisjoint(words_in(name))
