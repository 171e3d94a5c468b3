"""The visible sheets of an xlsx file, each cell as the text that was typed into it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from eval_assets.errors import UsageError
from eval_assets.files.reading import MOST_BYTES, require_size

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element
    from zipfile import ZipFile

    from python_calamine import CalamineSheet

_MOST_CELLS = 20_000_000
# The formats that ECMA-376 builds in and that change a number's digits.
_BUILT_IN_FORMATS = {"2": "0.00", "4": "0.00", "9": "0%", "10": "0.00%"}
_FORMAT_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_REFERENCE = re.compile(r"([A-Z]{1,3})(\d+)")

Position = tuple[int, int]


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    uncalculated: list[str]
    """The cells, such as `B2`, that hold a formula whose value was not saved."""


@dataclass
class _Markup:
    """What calamine leaves out: a typed `50%` is 0.5 to it, and an error or a formula with no value is a blank."""

    formats: dict[Position, str] = field(default_factory=dict)
    errors: dict[Position, str] = field(default_factory=dict)
    uncalculated: list[str] = field(default_factory=list)


def read_sheets(path: Path, name: str) -> dict[str, Sheet]:
    from xml.etree.ElementTree import ParseError
    from zipfile import BadZipFile, ZipFile
    from zlib import error as zlib_error

    from python_calamine import CalamineError, CalamineWorkbook

    require_size(path, name)
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise UsageError(f"{name}: unpacks to over {MOST_BYTES >> 20} MB. Split it into several files.")
            markups = dict(_markup_of_sheets(archive, name))
        with CalamineWorkbook.from_path(path) as workbook:
            return {
                title: _sheet(workbook.get_sheet_by_name(title, load_merged_cells=True), markup)
                for title, markup in markups.items()
            }
    except (BadZipFile, CalamineError, ParseError, zlib_error, OSError, LookupError, ValueError) as error:
        raise UsageError(
            f"{name}: cannot be read as a workbook ({error}). Save it as .xlsx, with no password."
        ) from None


def _markup_of_sheets(archive: "ZipFile", name: str) -> Iterator[tuple[str, _Markup]]:
    from xml.etree.ElementTree import fromstring

    members = {member.lower(): member for member in archive.namelist()}
    styles = fromstring(archive.read(members["xl/styles.xml"]) if "xl/styles.xml" in members else "<none/>")
    custom = {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in styles.iterfind("{*}numFmts/*")}
    codes = [(_BUILT_IN_FORMATS | custom).get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*")]
    links = {link.get("Id"): link.attrib["Target"] for link in fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    book = fromstring(archive.read("xl/workbook.xml"))
    awaits_calculation = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    for sheet in book.iterfind("{*}sheets/*"):
        target = links[next(value for key, value in sheet.items() if key.endswith("}id"))].lower()
        if sheet.get("state", "visible") == "visible" and "chartsheets/" not in target:
            member = members[target[1:] if target.startswith("/") else f"xl/{target}"]
            yield sheet.attrib["name"], _markup(archive, member, codes, awaits_calculation, name)


def _markup(archive: "ZipFile", member: str, codes: list[str], awaits_calculation: bool, name: str) -> _Markup:
    from xml.etree.ElementTree import iterparse

    markup = _Markup()
    height = width = 0
    with archive.open(member) as file:
        for _, cell in iterparse(file):
            if cell.tag.endswith("}row"):
                cell.clear()
            if not (cell.tag.endswith("}c") and len(cell) and (match := _REFERENCE.fullmatch(cell.get("r", "")))):
                continue
            row = int(match[2])
            column = sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(match[1])))
            height, width = max(height, row), max(width, column)
            if height * width > _MOST_CELLS:
                raise UsageError(f"{name}:{row}: up to {match[0]} the sheet spans over {_MOST_CELLS:,} cells. Trim it.")
            if _is_uncalculated(cell, awaits_calculation):
                markup.uncalculated.append(match[0])
            elif cell.get("t") == "e":
                markup.errors[row - 1, column - 1] = cell.findtext("{*}v", "")
            elif (style := int(cell.get("s", 0))) < len(codes) and codes[style]:
                markup.formats[row - 1, column - 1] = _FORMAT_LITERAL.sub("", codes[style]).partition(";")[0]
    return markup


def _is_uncalculated(cell: "Element", awaits_calculation: bool) -> bool:
    """openpyxl saves no value for a formula. XlsxWriter saves 0, and marks the workbook to be calculated."""
    if cell.find("{*}f") is None:
        return False
    saved = cell.findtext("{*}v")
    is_empty_text = saved == "" and cell.get("t") == "str"
    return (not saved and not is_empty_text) or (saved == "0" and awaits_calculation)


def _sheet(sheet: "CalamineSheet", markup: _Markup) -> Sheet:
    def text(value: object, position: Position) -> str:
        return markup.errors.get(position) or _typed(value, markup.formats.get(position, ""))

    grid = [
        [text(value, (row, column)) for column, value in enumerate(values)]
        for row, values in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    # A cell merged down several rows, such as a scenario's name, holds for each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells) and any(cells):
                cells[left] = grid[top][left]
    return Sheet(grid, markup.uncalculated)


def _typed(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), code)
    if isinstance(value, datetime | time):
        return str(value).removesuffix(":00")
    return str(value)


def _number(value: Decimal, code: str) -> str:
    """With the zeros and the percent sign that its format shows. No digit is rounded away."""
    unit = "%" if "%" in code else ""
    whole, _, fraction = f"{abs(value * 100 if unit else value).normalize():f}".partition(".")
    before, _, after = ("" if "E" in code else code).partition(".")
    fraction = fraction.ljust(after.count("0"), "0")
    sign, point = "-" if value < 0 else "", "." if fraction else ""
    return sign + whole.zfill(before.count("0")) + point + fraction + unit
