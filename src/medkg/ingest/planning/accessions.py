"""This module works out which accessions have been merged into which."""

from collections.abc import Iterable, Mapping

from medkg.ingest.stage import AccessionClaim


def primary_accessions(
    claims: Iterable[AccessionClaim], dates: Mapping[str, str | None]
) -> dict[str, str]:
    """Return the current primary accession of each old one.

    `dates` holds the date of each accession's newest record. A record that is newer than a claim
    overrides it, because HMDB also splits records again. Among conflicting claims the newest wins,
    and then the one with the lowest accession.
    """
    ordered = sorted(claims, key=lambda claim: (claim.primary, claim.old))
    ordered.sort(key=lambda claim: claim.date or "", reverse=True)
    primaries: dict[str, str] = {}

    def current(accession: str) -> str:
        while accession in primaries:
            accession = primaries[accession]
        return accession

    for claim in ordered:
        outranked = (dates.get(claim.old) or "") > (claim.date or "")
        if not outranked and claim.old not in primaries and current(claim.primary) != claim.old:
            primaries[claim.old] = claim.primary
    return {old: current(old) for old in primaries}
