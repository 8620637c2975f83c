"""Small TextGrids and ELAN documents, written without asrkit."""

from xml.sax.saxutils import escape


def textgrid(tiers, end):
    """`tiers` maps each name to (start, end, label) triples or, for points, to (time, label) pairs."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", f"0 {end} <exists> {len(tiers)}"]
    for name, items in tiers.items():
        lines.append(f'"{"TextTier" if len(items[0]) == 2 else "IntervalTier"}" "{name}" 0 {end} {len(items)}')
        lines += [f'{" ".join(map(str, times))} "{label}"' for *times, label in items]
    return "\n".join(lines) + "\n"


def elan(turns, media="", origin=0):
    """Make a document as field linguists have it: for each speaker, numbered sentences with text and translation.

    `turns` maps each speaker to (start, end, text) triples.
    """
    slots, tiers = [], []
    for speaker, own in turns.items():
        rows = {"ref": "", "tx": "", "English": ""}
        for start, end, text in own:
            n = len(slots)
            slots += [round(1000 * start) - origin, round(1000 * end) - origin]
            rows["ref"] += _annotation(
                "ALIGNABLE", f'"a{3 * n}" TIME_SLOT_REF1="ts{n}" TIME_SLOT_REF2="ts{n + 1}"', str(n)
            )
            rows["tx"] += _annotation("REF", f'"a{3 * n + 1}" ANNOTATION_REF="a{3 * n}"', text)
            rows["English"] += _annotation("REF", f'"a{3 * n + 2}" ANNOTATION_REF="a{3 * n + 1}"', "what it means")
        for name, parent in (("English", "tx"), ("ref", ""), ("tx", "ref")):
            kind = f'"linked" PARENT_REF="{parent}@{speaker[0]}"' if parent else f'"timed" PARTICIPANT="{speaker}"'
            tiers.append(f'<TIER TIER_ID="{name}@{speaker[0]}" LINGUISTIC_TYPE_REF={kind}>\n{rows[name]}</TIER>\n')
    times = "".join(f'<TIME_SLOT TIME_SLOT_ID="ts{n}" TIME_VALUE="{time}"/>\n' for n, time in enumerate(slots))
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
<HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/field/{media}" MIME_TYPE="audio/x-wav" TIME_ORIGIN="{origin}"/>
<PROPERTY NAME="lastUsedAnnotationId">{3 * len(slots)}</PROPERTY>
</HEADER>
<TIME_ORDER>{times}</TIME_ORDER>
{"".join(tiers)}
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="timed" TIME_ALIGNABLE="true"/>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="linked" TIME_ALIGNABLE="false" CONSTRAINTS="Symbolic_Association"/>
<CONSTRAINT DESCRIPTION="" STEREOTYPE="Symbolic_Association"/>
</ANNOTATION_DOCUMENT>
"""


def _annotation(kind, attributes, text):
    value = f"<ANNOTATION_VALUE>{escape(text)}</ANNOTATION_VALUE>"
    return f"<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID={attributes}>{value}</{kind}_ANNOTATION></ANNOTATION>\n"
