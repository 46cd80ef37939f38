"""Pin the jars of a Neo4j release: `python scripts/pin_neo4j.py VERSION > .../neo4j.lock`."""

import hashlib
import sys

from jgo.maven import MavenContext


def main(version: str) -> None:
    maven = MavenContext()
    server = maven.create_dependency(f"org.neo4j:neo4j:{version}")
    direct, transitive = maven.resolver.resolve([server])
    lines = set()
    for dependency in [*direct, *transitive]:
        artifact = dependency.artifact
        if dependency.scope in (None, "compile", "runtime") and artifact.packaging == "jar":
            folder = f"{artifact.groupId.replace('.', '/')}/{artifact.artifactId}"
            checksum = hashlib.sha256(artifact.resolve().read_bytes()).hexdigest()
            lines.add(f"{folder}/{artifact.version}/{artifact.filename} {checksum}")
    print("\n".join(sorted(lines)))


if __name__ == "__main__":
    main(sys.argv[1])
