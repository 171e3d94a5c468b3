import csv
import json
import re
import statistics

import pytest
from harness import benchmark, completion, shared_data, verdict
from in_process import Silent, evaluated
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa as reference_kappa
from summaries import calibration_of, run_summary

from eval_assets.pipeline.labelling import replies_of
from eval_assets.pipeline.workspace import open_workspace
from eval_assets.review.addresses import Address
from eval_assets.review.labelling import Answer, labelling_page, save_label
from eval_assets.stats.agreement import cohens_kappa, spearman
from eval_assets.stats.calibration import Calibration, Labelled, Share
from eval_assets.stats.sampling import draw_sample, sampling_weights


def test_kappa_and_spearman():
    assert cohens_kappa(79, 8, 12, 12) == pytest.approx(reference_kappa([[79, 8], [12, 12]]).kappa)
    assert (cohens_kappa(9, 0, 0, 0), spearman([1, 1], [2, 3])) == (None, None)
    scores, lengths = [3, 4, 2, 5, 3, 4], [180, 900, 150, 1200, 260, 860]
    assert spearman(scores, lengths) == pytest.approx(stats.spearmanr(scores, lengths).statistic)
    assert round(spearman(scores, lengths), 3) == 0.971


def test_the_correction_in_simulation():
    figures = benchmark("calibration_simulation").simulate(300, seed=2)
    assert figures["uncorrected error"] == pytest.approx(0.085, abs=0.005)
    assert abs(figures["corrected error"]) < 0.01
    assert figures["corrected covered"] >= 0.93


def test_labelling_mostly_failures_does_not_bend_the_correction():
    labels = (
        [Labelled(True, True)] * 9
        + [Labelled(True, False)]
        + [Labelled(False, True)] * 20
        + [Labelled(False, False)] * 80
    )
    fit = Calibration.fit(labels, Share(0.8, 1000))
    assert fit.estimates()["corrected"]["rate"] == pytest.approx(0.76)
    assert fit.corrected_elsewhere(Share(0.8, 1000))["rate"] == pytest.approx(0.76)
    assert Calibration.fit(labels[10:], Share(0.8, 1000)) is None


def test_the_sample_favours_suspects_and_its_weights_undo_that():
    grounds = {str(n): (n < 100,) for n in range(1000)}
    sample = draw_sample(grounds, 110, "seed")
    weights = sampling_weights([("suspect", 100) if grounds[item][0] else ("plain", 900) for item in sample])
    suspects = [weight for item, weight in zip(sample, weights, strict=True) if grounds[item][0]]
    assert (len(suspects), sum(suspects) / sum(weights)) == (20, pytest.approx(0.1))
    assert set(draw_sample(grounds, 50, "seed")) < set(sample)


@pytest.fixture
def judged(suite, server):
    """Forty replies. People pass the even ones, and the judge also passes 1 and 3."""
    suite.cases(*({"id": f"{n:03}", "input": f"问题 {n}"} for n in range(40)))
    suite.recorded(*({"case_id": f"{n:03}", "reply": f"=回复 {n}"} for n in range(40)))
    suite.settings(
        models={"j": {"base_url": server.url, "model": "judge"}}, judges={"resolved": {"kind": "binary", "model": "j"}}
    )

    def judge(request):
        n = int(re.search(r"回复 (\d+)", request["messages"][1]["content"])[1])
        return verdict(n % 2 == 0 or n < 4 or "patience" in str(request) or "耐心" in str(request))

    server.script["judge"] = judge
    evaluated(suite)
    return suite


def import_labels(suite, text, *options):
    suite.write("../plain.csv", text)
    return suite.cli("labels", "import", "plain.csv", "--version", "v1", *options)


def calibration_in_report(suite):
    return run_summary(suite)["judges"]["resolved"]["calibration"]


def test_from_a_blind_sheet_to_a_corrected_rate_that_lapses(judged, server, tmp_path):
    sheet = tmp_path / "sheet.csv"
    judged.json("labels", "export", sheet, "--version", "v1")
    assert sheet.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(sheet.read_text(encoding="utf-8-sig").splitlines()))
    assert {(row["resolved"], row["reply"][:4]) for row in rows} == {("", "'=回复")}
    assert "may hold labels" in judged.refusal("labels", "export", sheet, "--version", "v1")
    with sheet.open("w", encoding="gb18030", newline="") as file:  # as Excel saves it, without the zeros
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"id": int(row["id"]), "resolved": "否" if int(row["id"]) % 2 else "是"} for row in rows)
    importing = "labels", "import", sheet, "--version", "v1"
    assert "--encoding gb18030" in judged.refusal(*importing)
    assert judged.json(*importing, "--encoding", "gb18030") == {"labels": 40, "changed": 40}

    report = judged.json("calibrate", "v1", "--probes")
    measured = report["judges"]["resolved"]
    assert [measured[key] for key in ("n", "tp", "fn", "fp", "tn", "status")] == [40, 20, 0, 2, 18, "calibrated"]
    assert [measured[key] for key in ("tpr", "tnr", "kappa")] == pytest.approx([1, 0.9, 0.9])
    assert [(row["case_id"], row["critique"]) for row in measured["disagreements"]] == [
        ("001", "because"),
        ("003", "because"),
    ]
    assert (measured["probes"]["judged_twice"]["held"], measured["probes"]["padded"]["to_pass"] > 0) == (30, True)
    corrected = calibration_in_report(judged)["corrected"]
    assert corrected["low"] < corrected["rate"] == pytest.approx(0.5)

    judged.values["judges"]["resolved"]["examples"] = ["001"]
    judged.settings()
    assert calibration_in_report(judged) == {"status": "lapsed", "corrected": None}
    assert "=回复 1\n" in server.requests[-1]["messages"][0]["content"]
    again = calibration_of(judged, "resolved")
    assert (again["n"], again["fp"], again["used_as_examples"]) == (39, 1, 1)

    server.script["judge"] = lambda _: completion(verdict(), model="judge-2")
    judged.edit("recorded.jsonl", "回复 0", "回复 00")
    assert calibration_in_report(judged)["status"] == "lapsed"


def test_a_plain_file_is_checked_whole_and_never_labels_another_reply(judged):
    message = import_labels(judged, "id,resolved\n001,maybe\n002,1\n002,0\n099,1\n004,\n").err
    for words in (
        "plain.csv:2: `resolved` is 'maybe'",
        ":4: the reply to `002` is also labelled at plain.csv:3",
        ":5: there is no reply",
    ):
        assert words in message
    assert not (judged.path / "labels").exists()
    assert "Did you mean `resolved`?" in import_labels(judged, "id,resloved\n001,1\n").err

    judged.edit("recorded.jsonl", '回复 2"', '回复 22"')
    evaluated(judged)
    assert "different executions" in import_labels(judged, "ID, Resolved\n002,PASS\n004,fail\n").err
    assert import_labels(judged, "ID, Resolved\n002,PASS\n004,fail\n", "--execution", "1").code == 0
    measured = calibration_of(judged, "resolved")
    assert (measured["n"], measured["for_other_replies"], measured["status"]) == (1, 1, "too_few_labels")


def test_the_mtrag_figures(suite):
    items = [json.loads(line) for line in shared_data("mtrag/govt.jsonl").read_text(encoding="utf-8").splitlines()]
    suite.cases(*({"id": n, "input": item["conversation"][-1]["text"]} for n, item in enumerate(items)))
    suite.recorded(
        *(
            {"case_id": n, "reply": i["response"], "scores": {"ragas": i["ragas_faithfulness"] >= 0.5}}
            for n, i in enumerate(items)
        )
    )
    evaluated(suite)
    people = "".join(f"{n},{statistics.median(item['human_faithfulness']) >= 3}\n" for n, item in enumerate(items))
    assert import_labels(suite, f"id,ragas\n{people}").code == 0
    measured = calibration_of(suite, "ragas")
    assert [measured[key] for key in ("tp", "fn", "fp", "tn", "status")] == [79, 8, 12, 12, "unreliable"]
    assert (round(measured["kappa"], 4), measured["tpr"], measured["tnr"]) == pytest.approx((0.4343, 79 / 87, 0.5))


def test_the_correction_survives_repeated_replies_an_edited_judge_and_a_relabelling(suite, server):
    """People pass cases 0 to 27, whose trials all give one reply. Half of those are labelled, and all the rest."""
    suite.cases(*({"id": n, "input": str(n)} for n in range(40)))
    suite.recorded(*({"case_id": n, "reply": f"reply {n} {t * (n >= 28)}"} for n in range(40) for t in range(2)))
    judge = {"kind": "binary", "model": "j"}
    suite.settings(models={"j": {"base_url": server.url, "model": "judge"}}, judges={"resolved": judge})
    server.script["judge"] = lambda r: verdict(
        int(re.search(r"reply (\d+)", str(r))[1]) < (34 if "Lax" in str(r) else 28)
    )
    evaluated(suite)
    failures = "".join(f"{n}#{t},0\n" for n in range(28, 40) for t in range(2))
    import_labels(suite, "id,resolved\n" + "".join(f"{n},1\n" for n in range(14)) + failures)
    suite.settings(judges={"resolved": judge | {"instructions": "Lax."}})
    measured = calibration_of(suite, "resolved")
    assert (measured["judged_rate"], measured["corrected"]["rate"]) == pytest.approx((0.85, 0.7))
    import_labels(suite, "id,resolved\n0,0\n")
    assert calibration_in_report(suite)["status"] == "lapsed"


def test_the_corrected_rate_follows_new_verdicts_on_the_same_replies(suite, server):
    def reference_answers(right):
        suite.cases(*({"id": n, "input": "?", "expect": {"answer": "YES" if n < right else "NO"}} for n in range(40)))

    reference_answers(right=20)
    suite.recorded(*({"case_id": n, "reply": f"reply {n}"} for n in range(40)))
    judges = {"reference": {"kind": "binary", "model": "j"}}
    suite.settings(models={"j": {"base_url": server.url, "model": "judge"}}, judges=judges)
    server.script["judge"] = lambda request: verdict("YES" in str(request["messages"]))
    evaluated(suite)
    import_labels(suite, "id,reference\n" + "".join(f"{n},{n < 20}\n" for n in range(40)))
    measured = calibration_of(suite, "reference")["corrected"]
    assert measured["rate"] == pytest.approx(0.5)

    suite.settings(judges=judges | {"overlap": {"kind": "lexical"}})
    assert run_summary(suite)["judges"]["reference"]["calibration"]["corrected"] == measured
    reference_answers(right=36)
    assert run_summary(suite)["judges"]["reference"]["calibration"]["corrected"]["rate"] == pytest.approx(0.9)


def test_the_same_words_on_other_evidence_are_labelled_afresh(chat_suite):
    address = Address(version="v1", judge="resolved")
    chat_suite.cases({"id": "a", "input": "How long?"})
    for document, value in (("14 days", True), ("30 days", False)):
        chat_suite.recorded({"case_id": "a", "reply": "14 days", "evidence": [{"id": "KB-1", "text": document}]})
        (reply,) = replies_of(evaluated(chat_suite).tables["case_results"])
        with open_workspace(chat_suite.path, Silent()) as workspace:
            assert "The judge passed it" not in labelling_page(workspace, address)
            assert save_label(workspace, address, Answer(binding=reply.binding, value=value))["value"] is value
    assert calibration_of(chat_suite, "resolved")["fp"] == 1
