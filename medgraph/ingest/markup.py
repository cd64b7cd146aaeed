"""Plain text from marked-up titles and abstracts. `Ca<sup>2+</sup>` is Ca2+, but `10<sup>5</sup>` is 10^5."""

import html
import html.entities
import re

from lxml.etree import _Element as Element

# Private characters stand for the edges of a script, until its neighbours are known.
_EDGES = {"sup": ("\ufdd0", "\ufdd1"), "sub": ("\ufdd2", "\ufdd3")}
_SCRIPT = re.compile("([\ufdd0\ufdd2])([^\ufdd0-\ufdd3]*)[\ufdd1\ufdd3]")
_NO_EDGES = dict.fromkeys(range(0xFDD0, 0xFDD4))
_NUMBER = re.compile(r"\s*[-+\u2010-\u2015\u2212(]?\s*[0-9]")
_EXPONENT = re.compile(r"\s*(?:[-+\u2010-\u2015\u2212]\s*\w|[knxΔ](?![a-z]))")
_DIGIT_BASE = re.compile(r"[0-9][.,]?$")
_NUMBER_BASE = re.compile(r"(?<![\w-])[0-9]+$")
_SPACED_TEN = re.compile(r"(?<![\w.,-])[x\u00d7]?10\s+$")

_SYNONYMS = {"inf": "sub", "superscript": "sup", "subscript": "sub"}
_INLINE = "a|b|i|u|em|strong|span|font|small|italic|bold|underline|sc|scp|tt|math|sup|sub|" + "|".join(_SYNONYMS)
_BLOCK = "p|br|div|h[1-6]|li|ul|ol|sec|title|label"
_ATTRIBUTES = r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'))*\s*/?"""
_TAG = re.compile(rf"<(/?)(?:mml:\w+|(?:jats:)?(?:({_INLINE})|({_BLOCK}))){_ATTRIBUTES}>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


def text_of(element: Element) -> str:
    """All the text of an XML element, in order."""
    if not len(element):
        return str(element.text or "")
    return _with_scripts(_marked(element))


def plain(text: str) -> str:
    """Text without the formatting tags and entities that databases leave in their exports. `p<0.05` stays."""
    if "&" in text:
        text = _ENTITY.sub(_character, text)
    return _with_scripts(_TAG.sub(_edge, text)) if "<" in text else text


def _character(match: re.Match[str]) -> str:
    entity = f"&{match[1]};"
    if match[1][0] == "#" or entity[1:] in html.entities.html5:
        return html.unescape(entity)
    return entity


def _edge(match: re.Match[str]) -> str:
    name = (match[2] or "").lower()
    return " " if match[3] else _EDGES.get(_SYNONYMS.get(name, name), ("", ""))[bool(match[1])]


def _marked(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        tag = child.tag
        text = _formula(child) if tag.endswith("math") else _marked(child) if len(child) else child.text or ""
        parts += [_script(tag, text) if tag in _EDGES else text, child.tail or ""]
    return "".join(parts)


def _script(kind: str, text: str) -> str:
    return _EDGES[kind][0] + text + _EDGES[kind][1]


def _formula(element: Element) -> str:
    """MathML, in which the space between elements means nothing."""
    tag, parts = element.tag.rpartition("}")[2], [_formula(child) for child in element]
    if not parts:
        return " " if tag == "mspace" else element.text or ""
    if tag in ("msup", "msub", "msubsup"):
        kinds = ("sub", "sup") if tag == "msubsup" else (tag[1:],)
        return parts[0] + "".join(map(_script, kinds, parts[1:]))
    if tag == "mfrac":
        return "/".join(part if part.isalnum() else f"({part})" for part in parts)
    if tag in ("msqrt", "mfenced"):
        return f"√({''.join(parts)})" if tag == "msqrt" else f"({', '.join(parts)})"
    return parts[0] if tag == "semantics" else (" " if tag in ("mtable", "mtr", "mroot") else "").join(parts)


def _with_scripts(text: str) -> str:
    if text.isascii():
        return text
    for start, end in _EDGES.values():  # publishers cut one script into several
        text = text.replace(end + start, "")
    text = _SCRIPT.sub(_joined, text)
    if "10 ^" in text:
        text = text.replace("10 ^", "10^")
    return text.translate(_NO_EDGES) if any(edge in text for edge in "\ufdd0\ufdd1\ufdd2\ufdd3") else text


def _joined(match: re.Match[str]) -> str:
    """A script joins its base, unless two numbers would become one."""
    script, text = match[2], match.string
    before = text[max(match.start() - 12, 0) : match.start()].translate(_NO_EDGES)
    after = text[match.end() : match.end() + 1]
    gap = " " if after.isdigit() and script[-1:].isdigit() else ""
    numbers = _NUMBER.match(script) and _DIGIT_BASE.search(before)
    if match[1] == _EDGES["sub"][0]:
        return f"({script})" if numbers else script + gap
    power = _NUMBER_BASE.search(before) and _EXPONENT.match(script)
    spaced = _NUMBER.match(script) and _SPACED_TEN.search(before) and not after.isalpha()  # not 10 <sup>18</sup>F
    return f"^{script.lstrip()}{gap}" if numbers or power or spaced else script + gap
