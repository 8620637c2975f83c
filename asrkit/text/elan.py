"""Reading ELAN's annotation documents (EAF), of versions 2 and 3.

An alignable annotation names two time slots. A reference annotation names another annotation, and has that one's
times. A slot may have no time, as between the parts of a subdivision. ELAN then spaces the parts evenly, and so do we.
"""

from collections import defaultdict
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree import ElementTree

from asrkit.errors import AsrkitError
from asrkit.text.annotation import Annotation, Interval, Tier
from asrkit.text.vocabulary import fold

Span = tuple[float, float]


def parse_elan(text: str, path: str | Path, audio: Path | None = None) -> Annotation:
    """Parse the text of an ELAN document. The path is for error messages, and times are those of the `audio`."""
    try:
        root = ElementTree.fromstring(xml := text.lstrip())
    except ElementTree.ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(xml))
        raise AsrkitError(f"This ELAN document is damaged: {str(error).rpartition(':')[0]}.", path, line) from None
    try:
        spans, origin = _spans(root), time_origin(root, audio)
    except KeyError as error:
        raise AsrkitError(f"This ELAN document is damaged: it lacks {error}.", path) from None
    except ValueError:
        raise AsrkitError("This ELAN document is damaged: a time is not a whole number.", path) from None
    if root.find("HEADER") is None or root.find("TIME_ORDER") is None:
        raise AsrkitError("This ELAN document is damaged: it lacks its header or its time slots.", path)
    tiers = {tier.get("TIER_ID", ""): tier for tier in root.findall("TIER")}

    def intervals(tier: ElementTree.Element) -> list[Interval]:
        labels = {each.get("ANNOTATION_ID"): each.findtext("ANNOTATION_VALUE", "") for each in tier.findall("*/*")}
        if lost := [label for key, label in labels.items() if label.strip() and key not in spans]:
            raise AsrkitError(f"The annotation {lost[0][:40]!r} of {tier.get('TIER_ID')!r} has no times.", path)
        found = ((spans[key or ""], label) for key, label in labels.items() if label.strip())
        return sorted(Interval((start + origin) / 1000, (end + origin) / 1000, label) for (start, end), label in found)

    parents, participants, types = (
        {name: value for name, tier in tiers.items() if (value := tier.get(key, "").strip())}
        for key in ("PARENT_REF", "PARTICIPANT", "LINGUISTIC_TYPE_REF")
    )
    listed = [Tier(name, intervals(tier)) for name, tier in tiers.items()]
    return Annotation("eaf", listed, parents=parents, participants=participants, types=types, xml=xml)


def time_origin(root: ElementTree.Element, audio: Path | None) -> int:
    """Return the milliseconds into a linked recording at which the document's time begins."""
    for media in root.findall("HEADER/MEDIA_DESCRIPTOR") if audio else ():
        if audio and fold(PureWindowsPath(unquote(media.get("MEDIA_URL", ""))).name) == fold(audio.name):
            return int(media.get("TIME_ORIGIN", 0))
    return 0


def _spans(root: ElementTree.Element) -> dict[str, Span]:
    """Return the milliseconds of each annotation that has any, by its id."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in root.findall("TIME_ORDER/TIME_SLOT")}
    times: dict[str, float] = {name: int(value) for name, value in slots.items() if value is not None}
    spans: dict[str, Span] = {}
    children: dict[str, list[list[str]]] = defaultdict(list)
    for tier in root.findall("TIER"):
        own = {
            each.attrib["ANNOTATION_ID"]: (each.attrib["TIME_SLOT_REF1"], each.attrib["TIME_SLOT_REF2"])
            for each in tier.findall("*/ALIGNABLE_ANNOTATION")
        }
        _space_evenly(dict(own.values()), times)
        spans |= {key: (times[one], times[two]) for key, (one, two) in own.items() if one in times and two in times}
        siblings = defaultdict(list)
        for each in tier.findall("*/REF_ANNOTATION"):
            siblings[each.attrib["ANNOTATION_REF"]].append(each.attrib["ANNOTATION_ID"])
        for parent, keys in siblings.items():
            children[parent].append(keys)
    waiting = list(spans)
    while waiting:
        start, end = spans[parent := waiting.pop()]
        for keys in children.pop(parent, ()):
            share = (end - start) / len(keys)
            spans |= {key: (start + place * share, start + (place + 1) * share) for place, key in enumerate(keys)}
            waiting += keys
    return spans


def _space_evenly(following: dict[str, str], times: dict[str, float]) -> None:
    """Give times to the slots that have none, in chains of annotations whose two ends have."""
    for first in [slot for slot in following if slot in times]:
        chain = [following[first]]
        while chain[-1] not in times and chain[-1] in following and len(chain) <= len(following):
            chain.append(following[chain[-1]])
        if chain[-1] in times:
            share = (times[chain[-1]] - times[first]) / len(chain)
            times |= {slot: times[first] + share * place for place, slot in enumerate(chain[:-1], 1)}
