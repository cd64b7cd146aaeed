"""Run medgraph and its peers side by side, and print a line of JSON for each figure."""

import argparse
import platform
import re
import tempfile
from pathlib import Path

from benchmarks import classifying, faults, interfaces, learning, loading, pages, quality, scale, serving, spreading
from benchmarks.common import Inputs, report
from medgraph.common.parallel import cores
from medgraph.embed.device import best_device
from medgraph.graph.server.control import Server

BENCHMARKS = {
    function.__name__: function
    for module in (loading, serving, learning, quality, classifying, interfaces, pages, scale, spreading, faults)
    for function in module.BENCHMARKS
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(BENCHMARKS)}")
    parser.add_argument("--topic", nargs="+", type=Path, default=[], help="PubMed files that cite each other, and MeSH")
    parser.add_argument("--scratch", type=Path, help="a folder that keeps workspaces and text vectors between runs")
    parser.add_argument("--mesh", type=Path, help="the MeSH descriptors")
    parser.add_argument("--corpora", type=Path, help="a folder of NAME/{train,dev,test}.jsonl.gz")
    parser.add_argument("--reviews", type=Path, help="a folder of document tables with `labels` and `fold`")
    parser.add_argument("--small-disk", type=Path, help="a folder on a file system of about 1 GB, which gets filled")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark {', '.join(unknown)}")
    about = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    cpu = re.findall(r"^(?:model name|cpu family|model)\s*: (.*)", about, re.M)[:3] or [platform.processor()]
    report("machine", cpu=" ".join(cpu), cores=cores(), avx512="avx512f" in about, device=best_device())
    with tempfile.TemporaryDirectory() as temporary:
        inputs = Inputs((arguments.scratch or Path(temporary)).resolve(), arguments.topic, vars(arguments))
        inputs.scratch.mkdir(exist_ok=True)
        try:
            for name in arguments.names or BENCHMARKS:
                BENCHMARKS[name](inputs)
        finally:
            for home in inputs.scratch.glob("*/neo4j"):
                Server(home).stop()


if __name__ == "__main__":
    main()
