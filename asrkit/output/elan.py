"""One recording as an ELAN document (EAF 3.0).

If the text came from such a document, the results are added to it, so that its hierarchy of tiers, its vocabularies
and its links to media all stay.
"""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from asrkit.output.lines import milliseconds
from asrkit.output.tiers import annotation_of, in_sequence, names_for_old_tiers, result_tiers
from asrkit.text.annotation import Interval, PointTier
from asrkit.text.elan import time_origin
from asrkit.transcript import Transcript

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPE = "asrkit"
_POINT_SECONDS = 0.01
"""ELAN has no points, so those of a TextGrid become short annotations."""


def eaf(transcripts: Sequence[Transcript], doubts: bool = False) -> str:
    own, audio, results = annotation_of(transcripts), transcripts[0].audio, result_tiers(transcripts, doubts)
    names = names_for_old_tiers([tier.name for tier in own.tiers] if own else [], [tier.name for tier in results])
    document = _Document(fromstring(own.xml) if own and own.xml else _empty_document(audio), audio)
    document.rename(names)
    for tier in own.tiers if own and not own.xml else ():
        reach = _POINT_SECONDS * isinstance(tier, PointTier)
        document.add(names[tier.name], [each._replace(end=each.end + reach) for each in tier.intervals])
    for result in results:
        document.add(result.name, result.intervals, result.speaker)
    return document.text()


def _empty_document(audio: Path | None) -> Element:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if audio:
        kind = "audio/x-wav" if audio.suffix.lower() == ".wav" else mimetypes.guess_type(audio.name)[0] or "audio/*"
        url = audio.absolute().as_uri()
        relative = "./" + quote(audio.name, errors="replace")
        SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=url, MIME_TYPE=kind, RELATIVE_MEDIA_URL=relative)
    SubElement(root, "TIME_ORDER")
    return root


class _Document:
    """An ELAN document that tiers can be added to."""

    def __init__(self, root: Element, audio: Path | None):
        self.root, self.origin = root, time_origin(root, audio)
        root.attrib = _SCHEMA | root.attrib  # Some readers need it.
        self.slots = next(root.iter("TIME_ORDER"))
        self.slot_ids, self.annotation_ids = self._free_ids("TIME_SLOT_ID", "ts"), self._free_ids("ANNOTATION_ID", "a")
        if all(each.get("LINGUISTIC_TYPE_ID") != _TYPE for each in root.findall("LINGUISTIC_TYPE")):
            kind = Element(
                "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true"
            )
            self._insert_after_tiers(kind)

    def rename(self, names: dict[str, str]) -> None:
        for tier in self.root.findall("TIER"):
            for key in {"TIER_ID", "PARENT_REF"} & tier.attrib.keys():
                tier.set(key, names.get(tier.attrib[key], tier.attrib[key]))

    def add(self, name: str, intervals: Sequence[Interval], speaker: str = "") -> None:
        taken = {each.get("TIER_ID") for each in self.root.findall("TIER")}  # Praat allows a name twice, or none.
        names = (f"{name or 'tier'}{f'-{number}' if number > 1 else ''}" for number in count(1))
        tier = Element("TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=next(each for each in names if each not in taken))
        if speaker:
            tier.set("PARTICIPANT", speaker)
        whole = [
            Interval(milliseconds(a) - self.origin, milliseconds(b) - self.origin, text) for a, b, text in intervals
        ]
        for start, end, label in in_sequence(whole, float("inf")):
            ids = {"TIME_SLOT_REF1": self._slot(start), "TIME_SLOT_REF2": self._slot(end)}
            annotation = SubElement(SubElement(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ids)
            annotation.set("ANNOTATION_ID", next(self.annotation_ids))
            SubElement(annotation, "ANNOTATION_VALUE").text = label
        self._insert_after_tiers(tier)

    def text(self) -> str:
        # ELAN keeps its slots in order of time. One with no time stays after the slot that it follows.
        latest, keys = 0, {}
        for slot in self.slots:
            keys[slot] = latest = int(slot.get("TIME_VALUE", latest))
        self.slots[:] = sorted(self.slots, key=keys.__getitem__)
        for last_used in self.root.findall("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            last_used.text = next(self.annotation_ids).removeprefix("a")
        indent(self.root, "    ")
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{_NOT_XML.sub(" ", tostring(self.root, "unicode"))}\n'

    def _slot(self, time: float) -> str:
        SubElement(self.slots, "TIME_SLOT", TIME_SLOT_ID=(name := next(self.slot_ids)), TIME_VALUE=str(round(time)))
        return name

    def _insert_after_tiers(self, element: Element) -> None:
        """The schema fixes the order: the time slots, then the tiers, and then their types."""
        last = max(place for place, each in enumerate(self.root) if each.tag in ("TIME_ORDER", "TIER"))
        self.root.insert(last + 1, element)

    def _free_ids(self, key: str, prefix: str) -> Iterator[str]:
        numbers = (each.get(key, "").removeprefix(prefix) for each in self.root.iter())
        return (f"{prefix}{number}" for number in count(max(map(int, filter(str.isdecimal, numbers)), default=0) + 1))
