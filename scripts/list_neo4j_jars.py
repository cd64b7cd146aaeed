"""Rewrite the list of Neo4j's jars for a release. Needs Maven: python scripts/list_neo4j_jars.py 2026.08.1"""

import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>medgraph</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version>
</dependency></dependencies></project>"""


def main(version: str) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        repository = Path(folder, "repository")
        Path(folder, "pom.xml").write_text(POM.format(version))
        options = [f"-Dmaven.repo.local={repository}", "-Dmdep.outputFile=jars"]
        subprocess.run(["mvn", "-q", "-B", "dependency:build-classpath", *options], cwd=folder, check=True)
        # Maven's order is kept: Parquet import needs parquet-floor before hadoop-common.
        for jar in map(Path, Path(folder, "jars").read_text().split(os.pathsep)):
            *group, artifact, release, _ = jar.relative_to(repository).parts
            classifier = jar.stem.removeprefix(f"{artifact}-{release}").lstrip("-")
            digest = hashlib.sha256(jar.read_bytes()).hexdigest()
            lines.append(f"{'.'.join(group)}:{artifact}:{release}:{classifier} {digest}\n")
    (Path(__file__).parents[1] / "medgraph/graph/server/neo4j-jars.txt").write_text("".join(lines))


if __name__ == "__main__":
    main(sys.argv[1])
