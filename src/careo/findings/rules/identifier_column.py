"""A column that names each row."""

from careo.findings import pricing
from careo.findings.context import Rule, RuleContext
from careo.findings.finding import Finding, Severity


def check(context: RuleContext) -> Finding | None:
    table, run = context.table, context.run
    if not (positions := table.with_role("identifier")):
        return None
    names = table.names(positions)
    exposed = [row for row in context.learners if not run.models[run.index(row.name)].built_in]
    price = pricing.without(context, positions, exposed) if exposed else None
    if not exposed or (price and price.effect == "none" and len(price.models) == len(exposed)):
        return Finding("identifier-column", "info", [], names, {"case": "left-out"})
    # The price is that of the user's own models, so it changes the answer only if one of them leads.
    leads = exposed[0] is context.learners[0]
    severity: Severity = "critical" if leads and pricing.severity_of(price) == "critical" else "warning"
    values = {"case": "used", "option": {"drop": names}, "price": price}
    return Finding("identifier-column", severity, [row.name for row in exposed], names, values)


RULE = Rule("identifier-column", "data", check, spoils_analyses=True)
