"""The changed lines for coverage services: an LCOV tracefile, and Cobertura's XML."""

import posixpath
import time
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element, SubElement

from checks.model.lines import ChangedLine, LineState
from checks.model.phrases import printable
from checks.render.lines import by_file
from checks.render.xml import xml_document, xml_text
from checks.verdict.report import Report

_MISSED = (LineState.UNRUN, LineState.UNCOMPILED)


def render_lcov(report: Report) -> str:
    rows = []
    for path, lines in by_file(_counted(report)).items():
        # The format has no escapes, and a line break in a path would start a record.
        name = printable(path).replace("\n", "\ufffd")
        rows += ["TN:", f"SF:{name}"]
        rows += (f"DA:{line.line},{int(line.state.has_run)}" for line in lines)
        rows += [f"LF:{len(lines)}", f"LH:{_hits(lines)}", "end_of_record"]
    return "".join(f"{row}\n" for row in rows)


def render_cobertura(report: Report, clock: Callable[[], float] = time.time) -> str:
    """A folder is a package, and a file is a class."""
    counted = _counted(report)
    totals = {
        "lines-covered": str(_hits(counted)),
        "lines-valid": str(len(counted)),
        "branches-covered": "0",
        "branches-valid": "0",
    }
    # The format requires a time, and a service may refuse a report that looks old.
    milliseconds = str(int(clock() * 1000))
    root = Element("coverage", _rates(counted) | totals, version="kvbot", timestamp=milliseconds)
    SubElement(SubElement(root, "sources"), "source").text = "."
    folders: dict[str, list[ChangedLine]] = {}
    for line in counted:
        folders.setdefault(posixpath.dirname(line.path), []).append(line)
    packages = SubElement(root, "packages")
    for folder, lines in folders.items():
        name = xml_text(folder.replace("/", ".")) or "."
        classes = SubElement(SubElement(packages, "package", _rates(lines), name=name), "classes")
        classes.extend([_class(path, own) for path, own in by_file(lines).items()])
    return xml_document(root)


def _class(path: str, lines: Sequence[ChangedLine]) -> Element:
    # Some readers merge classes of one name, even across packages.
    element = Element("class", _rates(lines), name=xml_text(path), filename=xml_text(path))
    SubElement(element, "methods")
    listed = SubElement(element, "lines")
    for line in lines:
        SubElement(listed, "line", number=str(line.line), hits=str(int(line.state.has_run)))
    return element


def _counted(report: Report) -> list[ChangedLine]:
    """A line that is exempt, or of which nothing is known, is neither hit nor missed."""
    return [line for line in report.lines if line.state.has_run or line.state in _MISSED]


def _hits(lines: Sequence[ChangedLine]) -> int:
    return sum(line.state.has_run for line in lines)


def _rates(lines: Sequence[ChangedLine]) -> dict[str, str]:
    rate = _hits(lines) / len(lines) if lines else 1
    return {"line-rate": f"{rate:.4f}", "branch-rate": "0", "complexity": "0"}
