"""Which accessions have been merged into which."""

from collections.abc import Iterable, Mapping

from medkg.ingest.stage import Claim


def redirects(claims: Iterable[Claim], dates: Mapping[str, str | None]) -> dict[str, str]:
    """The current primary of each old accession.

    `dates` holds each accession's newest record. One that is newer than a claim outranks it, as
    HMDB also splits records again. Of rival claims the newest wins, then the lowest accession.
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
