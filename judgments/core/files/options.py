"""What only its owner can say about a file."""

from typing import Any, Self

import msgspec

UTF_8 = "utf-8"
# Those that a page offers. The command and the API take any that Python knows.
ENCODINGS = {
    UTF_8: "UTF-8",
    "utf-16": "UTF-16 (Excel's “Unicode Text”)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "mac_roman": "Western European (Mac)",
    "gb18030": "Simplified Chinese (GB18030, GBK)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
}


class FileOptions(msgspec.Struct, frozen=True, omit_defaults=True):
    encoding: str = UTF_8
    # Of a workbook.
    sheet: str = ""
    # The path of the list of rows inside a JSON or YAML document.
    rows: str = ""
    # The columns are then called 1, 2 and so on.
    no_header: bool = False
    # Among the right labels: marks for “no label”, doubted values that are labels, and OLD=NEW spellings.
    unlabelled: tuple[str, ...] = ()
    keep_label: tuple[str, ...] = ()
    relabel: tuple[str, ...] = ()

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Removes these options from those of a command or a form."""
        return msgspec.convert({name: given.pop(name) for name in cls.__struct_fields__}, cls)


USUAL = FileOptions()
