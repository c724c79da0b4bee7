"""A column that names each row."""

from careo.findings import pricing
from careo.findings.evidence import Evidence
from careo.findings.finding import Finding, Severity


def check(evidence: Evidence) -> Finding | None:
    table, run = evidence.table, evidence.run
    if not (positions := table.with_role("identifier")):
        return None
    names = table.names(positions)
    exposed = [row for row in evidence.learners if not run.models[run.index(row.name)].built_in]
    price = pricing.without(evidence, positions, exposed) if exposed else None
    if not exposed or (price and price.effect == "none" and len(price.models) == len(exposed)):
        return Finding("identifier-column", "info", [], names, {"case": "left-out"})
    # The price is that of the user's own models, so it changes the answer only if one of them leads.
    leads = exposed[0] is evidence.learners[0]
    severity: Severity = "critical" if leads and pricing.severity_of(price) == "critical" else "warning"
    values = {"case": "used", "option": {"drop": names}, "price": price}
    return Finding("identifier-column", severity, [row.name for row in exposed], names, values)
