"""XML that stays well-formed whatever text it is given."""

import re
from xml.etree.ElementTree import Element, indent, tostring

from checks.model.phrases import printable

# Slow to compile, so that is left until it is used.
_NOT_XML = "[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]"


def xml_text(text: str) -> str:
    return re.sub(_NOT_XML, "?", printable(text))


def xml_document(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
