import csv
import io
import json
import re
from datetime import date
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from eval_assets.errors import UsageError
from eval_assets.files.reading import Encoding
from eval_assets.importers.formats import read_file
from eval_assets.pipeline.dataset_audit import audit_dataset
from eval_assets.suite.folder import Suite

ROWS = [
    {
        "id": "007",
        "scenario": "退款",
        "input": '现在退的话，能退多少？\n订单 "A-1"; 谢谢',
        "tags": ["refund", "zh"],
        "expect": {"facts": ["498.70", "1,000", "先退款，再注销|NO"], "effects": {"refund": False, "amount": 39.5}},
    },
    {"id": "8", "scenario": "otp", "input": "NO", "tags": [], "expect": {"handoff": True, "must_call": ["a|b", "c"]}},
]
TABLE = [
    ["id", "scenario", "input", "tags", "facts", "effects.amount", "effects.refund", "handoff", "must_call", "owner"],
    ["007", "退款", ROWS[0]["input"], "refund, zh", "498.70; 1,000\n先退款，再注销|NO", "39.5", "FALSE", "", "", "Li"],
    ["8", "otp", "NO", "", "", "", "", "是", "a|b、c", ""],
]


def delimited(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(table)
    return text.getvalue()


def workbook(table, edit=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    edit(book.active)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file.getvalue()


def load(suite, name, content, **settings):
    (suite.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    suite.settings(cases=[name], split={"test_percent": 50}, **settings)
    return Suite(suite.path).cases


def identity(cases):
    return [(case.id, case.scenario, case.split, case.input_digest, case.tags, case.expect_json) for case in cases]


UNTIDY = [
    ["客服用例, 2026"],
    [],
    [f" {name.replace('_', ' ').upper()} " for name in TABLE[0]],
    TABLE[1],
    [""],
    TABLE[2],
]
FILES = {
    "plain.yaml": yaml.safe_dump(ROWS),
    "plain.json": json.dumps({"cases": ROWS}).replace('"498.70"', "498.70"),
    "chinese.json": json.dumps(ROWS, ensure_ascii=False).encode("gb18030"),
    "plain.csv": delimited(TABLE),
    "windows.csv": delimited(TABLE).replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons.csv": "sep=;\n" + delimited(TABLE, delimiter=";"),
    "chinese.csv": delimited(TABLE).encode("gb18030"),
    "untidy.csv": delimited(UNTIDY),
    "reordered.csv": delimited(row[::-1] for row in TABLE),
    "joined.csv": delimited([*TABLE[:2], TABLE[0], TABLE[2]]),
    "unicode.tsv": delimited(TABLE, delimiter="\t").encode("utf-16"),
    "untidy.xlsx": workbook(UNTIDY),
    "nested.parquet": parquet(ROWS),
    "flat.parquet": parquet([dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_however_saved_gives_the_same_cases(suite, name):
    clean = load(suite, "clean.jsonl", "\n".join(map(json.dumps, ROWS)))
    assert (clean[0].id, clean[0].expect.facts) == ("007", ROWS[0]["expect"]["facts"])
    encoding = "gb18030" if name.startswith("chinese") else None
    assert identity(load(suite, name, FILES[name], encoding=encoding)) == identity(clean)


@pytest.mark.parametrize(("ban", "encoding"), [("密碼", "cp950"), ("退款😀", "gb18030"), ("It’s São", "cp1252")])
def test_another_encoding_is_read_when_it_is_named_and_never_guessed(suite, ban, encoding):
    content = f"input,forbid\r\na,b\r\nc,{ban}\r\n".encode(encoding)
    with pytest.raises(UsageError, match=f"c.csv:3: this is not UTF-8.*`encoding: {encoding}`"):
        load(suite, "c.csv", content)
    assert load(suite, "c.csv", content, encoding=encoding)[1].expect.forbid == [ban]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("setting", ["gb18030", "cp1252"])
@pytest.mark.parametrize("ban", ["退款", "café ¥5"])
def test_a_unicode_file_stays_unicode_whatever_the_setting(suite, saved_as, setting, ban):
    content = f"input,forbid\na,{ban}".encode(saved_as)
    assert load(suite, "c.csv", content, encoding=setting)[0].expect.forbid == [ban]


@pytest.mark.parametrize(
    ("content", "encoding", "words"),
    [
        (b"input\na", "chinese excel", r"suite.yaml:\d+: `encoding` must name an encoding"),
        (b"input\na", "base64", "must name an encoding"),
        (b"input\na\n\x81 ", "gb18030", "c.csv:3: this is not gb18030"),
        ("input\n状态".encode("gb18030"), "gb18030", "valid both as UTF-8 and as gb18030"),
        (b"\xef\xbb\xbfinput\n\xe9", "cp1252", "c.csv:2: this is not UTF-8"),
        ("input\na".encode("utf-16") + b"x", None, "c.csv:2: this is not UTF-16"),
    ],
)
def test_an_encoding_that_does_not_fit_is_refused(suite, content, encoding, words):
    with pytest.raises(UsageError, match=words):
        load(suite, "c.csv", content, encoding=encoding)


def test_import_takes_an_encoding_also_for_the_files_that_a_file_names(tmp_path):
    (tmp_path / "config.yaml").write_text("prompts: ['{{q}}']\ntests: file://tests.csv")
    (tmp_path / "tests.csv").write_bytes("q,__expected\n密碼,contains:x".encode("cp950"))
    with pytest.raises(UsageError, match=r"tests.csv:2: this is not UTF-8.*`--encoding cp950`"):
        read_file(tmp_path / "config.yaml", None, Encoding.of_option(None))
    _, bundle = read_file(tmp_path / "config.yaml", None, Encoding.of_option("cp950"))
    assert "密碼" in str(bundle.cases)
    with pytest.raises(UsageError, match="--encoding must name an encoding"):
        Encoding.of_option("ansi-ish")


def test_the_audit_names_every_column_that_is_not_read(suite):
    load(suite, "c.csv", "input,,Banned,Must say,facts\na,x,y,z,w", fields={"facts": "Must say"})
    (message,) = (w.message for w in audit_dataset(Suite(suite.path), has_other_checks=True))
    assert message.startswith("c.csv: these columns are ignored: `(column_2)`, `banned`, `facts`.")


def test_an_accent_stored_apart_names_the_same_scenario(suite):
    assert load(suite, "cases.csv", "scenario,input\ncafe\u0301,a")[0].scenario == "caf\u00e9"


def test_a_workbook_gives_what_was_typed(suite):
    def edit(sheet):
        for cell, code in {"A2": "000", "D2": '"¥"#,##0.00', "D3": "0%"}.items():
            sheet[cell].number_format = code
        sheet.merge_cells("B2:B3")
        sheet.parent.create_sheet("About", 0).append(["Read me"])

    table = [["id", "scenario", "input", "facts"], [7, "s", "a", 498.7], [8, None, "b", 0.07]]
    cases = load(suite, "cases.xlsx", workbook([*table, [9, None, "c", date(2026, 10, 1)]], edit))
    assert [(case.id, case.scenario, *case.expect.facts) for case in cases] == [
        ("007", "s", "498.70"),
        ("8", "s", "7%"),
        ("9", "9", "2026-10-01"),
    ]


def with_formula(cell, *, calculated):
    """openpyxl cannot save a formula's value, so the cell's XML is put in afterwards."""

    def edit(sheet):
        sheet.parent.calculation.fullCalcOnLoad = not calculated
        sheet.parent.create_sheet("Totals").append(["=1+1"])

    file = io.BytesIO()
    with ZipFile(io.BytesIO(workbook([["input", "facts"], ["a", "=C2"]], edit))) as old, ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb'<c r="B2".*?</c>', cell.encode(), old.read(name)))
    return file.getvalue()


@pytest.mark.parametrize(
    ("cell", "calculated", "facts"),
    [
        ('<c r="B2"><f>C2</f><v>950</v></c>', False, ["950"]),
        ('<c r="B2"><f>C2</f><v>0</v></c>', True, ["0"]),
        ('<c r="B2" t="str"><f>C2</f><v></v></c>', True, []),
    ],
)
def test_a_formula_gives_its_saved_value(suite, cell, calculated, facts):
    assert load(suite, "cases.xlsx", with_formula(cell, calculated=calculated))[0].expect.facts == facts


def test_fields_map_columns_and_json_keys_alike(suite):
    fields = {"id": "编号", "input.subject": "Title", "input.orderId": "ticket.order", "facts": "Must say"}
    row = {"编号": "1", "title": "Refund", "ticket": {"order": "007"}, "must_say": ["a;b", "c"], "owner": "Li"}
    (case,) = load(suite, "cases.jsonl", json.dumps(row), fields=fields)
    assert (case.id, case.input, case.expect.facts) == ("1", {"subject": "Refund", "orderId": "007"}, ["a;b", "c"])
    table = "编号,TITLE,ticket.order,Must Say\n1,Refund,007,a\\;b；c"
    assert identity(load(suite, "cases.csv", table, fields=fields)) == identity([case])


def test_mapping_one_expectation_keeps_the_others(suite):
    row = {"input": "a", "expect": {"refund": False, "facts": ["b"]}}
    (case,) = load(suite, "cases.json", json.dumps(row), fields={"effects.refund": "expect.refund"})
    assert (case.expect.effects, case.expect.facts) == ({"refund": False}, ["b"])


def test_cells_hold_json_where_a_value_has_parts(suite):
    messages = [{"role": "user", "content": "hi"}]
    header = ["input", "facts", "regex", "exact", "tool_args", "tool_counts.look_up", "kb_docs", "user.goal"]
    cells = [json.dumps(messages), '["a;b", 1.10]', "[\"']\n[12]", '{"a": 1}', '{"tool": "t", "args": {"n": 1}}', 2]
    (case,) = load(suite, "cases.csv", delimited([header, [*cells, "KB-1; KB-2", "a refund"]]))
    expect = case.expect
    assert (case.input, expect.facts, expect.regex) == (messages, ["a;b", "1.10"], ["[\"']", "[12]"])
    assert (expect.exact, expect.tool_args[0].args, expect.tool_counts["look_up"].max) == (['{"a": 1}'], {"n": 1}, 2)
    assert (expect.kb_docs, case.dialogue.user.goal) == (["KB-1", "KB-2"], "a refund")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
REFUSED = [
    ("c.csv", "input,fact\na,b", {}, "c.csv: unknown column `fact`. Did you mean `facts`?"),
    ("c.csv", "input,Expected Facts\na,b", {}, "Did you mean `facts`?"),
    ("c.csv", "question,facts\na,b", {}, "no column is called `input`. The first row holds 'question', 'facts'"),
    ("c.csv", "input,facts\n\na,1,000", {}, "c.csv:3: '000' stands beyond the last column"),
    ("c.csv", 'input,facts\n"a,b\nc,d', {}, "c.csv:2: a cell opens with a quote"),
    ("c.csv", "input,Facts,facts\na,b,c", {}, "two columns are called `facts`"),
    ("c.csv", "input,facts\n,b", {}, "c.csv:2: this row has no `input`"),
    ("c.csv", "id,input\n1.23457E+17,a", {}, "c.csv:2: `id` is 1.23457E+17, which a spreadsheet"),
    ("c.xlsx", workbook([["input", "facts"], ["a", "#REF!"]]), {}, "c.xlsx:2: `facts` is #REF!"),
    ("c.xlsx", workbook([["input", "facts"], ["a", "=1+1"]]), {}, "c.xlsx: cell B2 holds a formula with no saved"),
    ("c.xlsx", with_formula('<c r="B2"><f>C2</f><v>0</v></c>', calculated=False), {}, "cell B2 holds a formula"),
    ("c.csv", "input,facts,expect.facts\na,b,c", {}, "c.csv:2: `facts` is given twice"),
    ("c.csv", "input,input.body\na,b", {}, "c.csv:2: `input.body` is filled in, and so is `input`"),
    ("c.csv", "input,forbid\na,\"['b', 'c']\"", {}, "c.csv:2: `forbid` opens as JSON but is not"),
    ("c.csv", 'input,facts\na,"[1,200]"', {}, "c.csv:2: `facts` is [1,200], which could be one phrase or several"),
    ("c.csv", "input,forbid\na,[退款，赔偿]", {}, "could be one phrase or several"),
    ("c.csv", "input,say\na,b", {"facts": "says"}, "`fields` reads `says`, and this file has `say`"),
    ("c.csv", "input,say\na,b", {"fact": "say"}, "Did you mean `facts`?"),
    ("c.xlsx", "input\na", {}, "cannot be read as a workbook"),
    ("c.xlsx", workbook([["input"], ["a"]], lambda s: s.parent.copy_worksheet(s)), {}, "each have such a table"),
    ("c.xlsx", workbook([["input"]], lambda s: s.cell(1_000_000, 16_000, "x")), {}, "spans over 20,000,000 cells"),
    ("c.parquet", "input\na", {}, "cannot be read as Parquet"),
    ("c.json", '{"input": "a"}\n{"input": "b"}', {}, "c.json:2: not valid JSON"),
    ("c.json", '[{"input": "a"}, {}]', {}, "c.json:item 2: this entry needs `input`"),
    ("c.json", "[" * 100_000, {}, "nested over 100 deep"),
    ("c.jsonl", '{"input": ' * 150 + "1" + "}" * 150, {}, "nested over 100 deep"),
    ("c.yaml", "- " * 100_000, {}, "nested over 100 deep"),
    ("c.yaml", LAUGHS, {}, "aliases repeat over 2,000,000 values"),
    ("c.yaml", "{input: a, expect: {regex: '(a'}}", {}, "is not a regular expression"),
    ("c.yaml", "{input: a, expect: {json_schema: {type: text}}}", {}, "is not a JSON Schema"),
    ("c.yaml", "{input: a, expect: {tool_args: [{tool: t, args: {}, mach: exact}]}}", {}, "Did you mean `match`?"),
    ("c.yaml", "{input: a, expect: {tool_args: {tool: t, args: {}, mach: exact}}}", {}, "Did you mean `match`?"),
    ("c.yaml", "{input: a, expect: {tool_counts: {t: {most: 1}}}}", {}, "unknown key `most`"),
]


@pytest.mark.parametrize(("name", "content", "fields", "words"), REFUSED, ids=[each[-1] for each in REFUSED])
def test_a_file_that_could_be_misread_is_refused_with_the_cause(suite, name, content, fields, words):
    with pytest.raises(UsageError) as raised:
        load(suite, name, content, fields=fields)
    assert words in str(raised.value)


def test_an_oversized_file_is_refused_unread(suite):
    suite.settings()
    with (suite.path / "suite.yaml").open("ab") as file:
        file.truncate(9 << 20)
    with pytest.raises(UsageError, match="larger than the limit of 8 MB"):
        Suite(suite.path)


def test_joined_tables_and_a_misspelt_mapped_column_are_never_misread(suite):
    suite.settings(cases=["*.csv"], fields={"forbid": "Must not say"})
    suite.write("a.csv", "id;input;Must not say;max_cost\n1;q;z;0,5\nID;Input;must not say;Max_Cost\n2;r;z;$2\n")
    assert [(case.id, case.expect.max_cost) for case in Suite(suite.path).cases] == [("1", 0.5), ("2", 2)]
    suite.write("b.csv", "id,input,Mustnt say\n3,q,z\n")
    suite.write("c.csv", "id,input,facts,tags\n4,q,a,z\nid,input,tags,facts\n5,r,z,b\n")
    with pytest.raises(UsageError, match=r"(?s)b.csv: `fields` reads `must_not_say`.*c.csv:3: this is a second header"):
        _ = Suite(suite.path).cases
