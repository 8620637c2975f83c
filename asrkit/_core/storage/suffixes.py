"""File suffixes that name a format, so that no output gets a name that promises something else."""

from collections.abc import Collection
from pathlib import Path

from asrkit.errors import UsageError

AUDIO_SUFFIXES = frozenset(
    {".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".caf", ".flac", ".m4a", ".m4b", ".mka", ".mkv", ".mov"}
    | {".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".sph", ".w64", ".wav", ".wave", ".webm", ".wma"}
)
"""The suffixes by which recordings are told from the other files in a folder."""

_COMPRESSED = {".gz", ".xz"}
_OTHER_FORMATS = {
    "transcripts": "cha ctm eaf exb json jsonl lab mlf ndjson rttm stm textgrid trn trs txt",
    "subtitles": "ass dfxp lrc sbv scc smi srt ssa stl sub ttml vtt",
    "tables": "arrow csv db feather ods parquet rdata rds sav sqlite tsv xls xlsx",
    "documents": "doc docx epub htm html md odt pages pdf ppt pptx rtf tei tex toml xhtml xml yaml yml",
    "pictures": "bmp eps gif jpeg jpg png ps svg tif tiff webp",
    "media": "3gp avi flv m4v mpeg mpg ogv pcm raw wmv",
    "archives": "7z bz2 gz lz4 lzma rar tar tgz xz zip zst",
    "arrays": "ark h5 hdf5 joblib mat npy npz onnx pickle pkl pt pth safetensors scp",
    "language models and lattices": "arpa bin binary dmp fst jsgf klm lat slf trie",
}
FORMAT_SUFFIXES = AUDIO_SUFFIXES | {f".{name}" for names in _OTHER_FORMATS.values() for name in names.split()}
"""Any other suffix, such as .hyp or .v2, is the user's own and promises nothing."""


def require_suffix(path: str | Path, allowed: Collection[str], content: str) -> None:
    """Raise a UsageError if the suffix names a format other than those `allowed` for the `content`."""
    suffix, accepted = Path(path).suffix.lower(), {each.lower() for each in allowed}
    if suffix in accepted & _COMPRESSED:
        suffix = Path(path).with_suffix("").suffix.lower()
    if suffix in FORMAT_SUFFIXES - accepted:
        remedy = f"Choose a name that ends in {' or '.join(allowed)}." if allowed else "Leave the suffix out."
        raise UsageError(f"The suffix {suffix} names another format than {content}. {remedy}", path)
