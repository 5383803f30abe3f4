"""Taking data out, and trying to open a gate by it."""

import json

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.datasets.from_reviews import dataset_from_reviews
from benchmarks.exports.tasks import order_export
from benchmarks.results.selection import Selection
from benchmarks.runs.models import Run, RunBackend, RunRecord
from judgments.purposes.erasing import purposes, uploads
from judgments.purposes.models import Cohort, Purpose, Record, Tally, Upload
from tests.judgments.purposes.guarded import (
    clean_traffic,
    days_ago,
    failure,
    make_policy,
    numbered,
    receipt,
    record,
)

SECRET = "Rita's card 4111"


def erase(guard, status=200, **what):
    response = guard.client.post("/api/v1/erasures", what, "application/json")
    assert response.status_code == status, response.content
    return response.json()


def tables_with(text):
    return [
        model.__name__
        for model in apps.get_models()
        if text in repr(list(model._base_manager.values_list())).replace("\\'", "'")
    ]


def private(said="allow", right=None, **fields):
    return record(said, input={"right": right or said, "text": SECRET}, customer=SECRET, **fields)


@pytest.fixture
def upload(signed_in):
    browser = signed_in("editor")

    def upload(*lines, **fields):
        file = SimpleUploadedFile("day.jsonl", "\n".join(json.dumps(numbered(line)) for line in lines).encode())
        browser.post("/purposes/upload/", {"file": file} | fields)
        return Upload.objects.latest("pk").pk

    return upload


def delete_upload(guard, pk, status=200):
    response = guard.client.delete(f"/api/v1/uploads/{pk}")
    assert response.status_code == status, response.content
    return response.json()


def test_an_erasure_leaves_no_copy_and_keeps_labels_and_counts(guard):
    guard.send(private(id="a", run_id="rita"), record(id="other"), private(purpose="second", run_id="rita"))
    guard.send({"type": "input", "purpose": "guard", "decision_id": "early", "input": SECRET})
    guard.send(record(purpose="evaluation.tone", run_id="rita", recommendation={"said": SECRET}))
    guard.start()
    for item in guard.next(2):
        guard.label(item, note=item["input"].get("text", ""))
        if "text" in item["input"]:
            guard.call("POST", f"/reviews/{item['id']}/correction", label="deny", note=f"See {SECRET}")
    guard.hand_pick("a", reason=SECRET)
    guard.review_all()
    dataset = dataset_from_reviews(Purpose.objects.get(name="guard"))
    run = Run.objects.create(dataset=dataset, definition=make_policy().definition, settings={}, case_count=2)
    backend = RunBackend.objects.create(run=run, name="b", description="{}", total=2)
    for position, case in dataset.cases_between(0, 2).items():
        said = json.dumps(case.input)
        replies = {"questions": {"answers": {"safe": {"probability": 0.9}}, "sent": said, "raw": said}}
        RunRecord.objects.create(backend=backend, position=position, repeat=0, replies=json.dumps(replies))
    order_export(run, "csv", Selection())
    before, labels = guard.read(), [case.expected for case in dataset.cases_between(0, 2).values()]
    assert set(tables_with(SECRET)) == {
        "Record",
        "EarlyInput",
        "DerivedRecord",
        "Review",
        "AuditEvent",
        "StoredCase",
        "RunRecord",
    }

    assert erase(guard, run_ids=["rita", "nobody"]) == {"records": 2, "unreviewed": 0, "not_found": ["nobody"]}
    assert erase(guard, purpose="guard", ids=["early"])["not_found"] == []
    guard.send(private(id="a"), {"type": "input", "purpose": "guard", "decision_id": "a", "input": SECRET})
    assert tables_with(SECRET) == []
    assert not run.exports.exists()
    assert guard.read() == before
    assert [case.expected for case in dataset.cases_between(0, 2).values()] == labels
    assert all(each.decision.replies["questions"].answers for each in RunRecord.objects.all())
    assert Record.objects.get(key="other").input
    assert guard.read("/audit-log")[-1]["action"] == "erased"
    assert dataset_from_reviews(Purpose.objects.get(name="guard")).case_count == 1


def test_an_erased_input_is_in_no_file_of_sqlite(install):
    if install.env.get("DATABASE_URL"):
        pytest.skip("PostgreSQL reuses its own free space.")
    script = """
import io, json, pathlib
from django.conf import settings
from django.core.management import call_command
from judgments.purposes.erasing.inputs import erase_inputs
from judgments.purposes.ingest.batches import ingest_batch

def is_on_disk():
    return any(b"SECRET" in file.read_bytes() for file in pathlib.Path(settings.DATA_FOLDER).glob("*.sqlite3*"))

call_command("migrate", verbosity=0)
texts = [("SECRET" if n % 7 == 3 else "public") * (1 + n * 37 % 900) for n in range(700)]
lines = [{"purpose": "p", "run_id": n % 7, "input": text} for n, text in enumerate(texts)]
ingest_batch(io.BytesIO(json.dumps(lines).encode()), "test")
before = is_on_disk()
erase_inputs("test", None, [], ["3"])
print(before, is_on_disk())
"""
    assert install.shell(script) == "True False"


@pytest.mark.parametrize("when", ["before it is drawn", "while it waits", "after its review"])
def test_erasing_a_mistake_does_not_take_it_out_of_the_gate(guard, when):
    guard.send(record("allow", "deny", id="wrong"), record(id="right"))
    guard.start()
    if when != "before it is drawn":
        guard.next(2) if when == "while it waits" else guard.review_all()
    erase(guard, purpose="guard", ids=["wrong"])
    guard.review_all()
    assert guard.rates["false_approvals"] == (1, 1)
    guard.start(max_p95_ms=900)
    guard.review_all()
    assert guard.rates["false_approvals"] == (1, 1)


def test_a_label_stays_with_an_erased_record(guard):
    guard.send(record(id="right"))
    guard.start()
    guard.review_all()
    erase(guard, purpose="guard", ids=["right"])
    guard.start(max_p95_ms=900)
    guard.review_all()
    assert guard.rates["false_blocks"] == (0, 1)


@pytest.mark.parametrize(
    "what", [{}, {"ids": ["a"]}, {"run_ids": ["\0"]}, {"run_id": "r"}, {"run_ids": ["r"] * 1001}]
)
def test_an_unclear_erasure_is_refused(guard, what):
    erase(guard, 422, **what)


@pytest.mark.parametrize("few_lines", [100, 0])
def test_deleting_an_upload_leaves_the_totals_as_they_were(guard, upload, monkeypatch, few_lines):
    monkeypatch.setattr(uploads, "FEW_LINES", few_lines)
    guard.send(*clean_traffic(2, probability=0.4), record("deny", id="mine", mode="ENFORCE"))

    def totals():
        tallies = {
            (each.cohort_id, each.by, each.value): json.loads(each.totals) for each in Tally.objects.all()
        }
        return (
            guard.read() | {"alerts": None},
            tallies,
            {each.pk: json.loads(each.totals) for each in Cohort.objects.all()},
        )

    before = totals()
    details = {"probability": 0.9, "budget_ms": 50, "input_tokens": 5, "output_tokens": 1, "baseline": "allow"}
    pk = upload(
        *clean_traffic(2, scenario="new", at=days_ago(3), **details),
        *(failure(version="v2"), record("deny", id="theirs", mode="ENFORCE"), record(input=None)),
        *(receipt("executed", decision_id=id) for id in ("mine", "theirs")),
        {"type": "dropped", "purpose": "guard", "count": 3},
        {"type": "outcome", "run_id": "r", "succeeded": True},
    )
    assert guard.read()["contradictions"]["denied_yet_executed"] == 2
    assert delete_upload(guard, pk)["state"] == ("deleted" if few_lines else "deleting")
    for waiting in uploads.UPLOAD_DELETIONS.waiting():
        uploads.finish_deleting(waiting)
    assert totals() == before
    # An alert that the upload raised stays until somebody acknowledges it.
    assert len(guard.read()["alerts"]) == 1
    assert guard.client.get("/api/v1/uploads").json()[0]["state"] == "deleted"
    assert guard.read("/audit-log")[-1]["action"] == "upload-deleted"
    delete_upload(guard, pk, 409)


def test_a_mistake_in_a_deleted_upload_vetoes_its_version(guard, upload):
    guard.send(*clean_traffic(30))
    pk = upload(record("allow", "deny", id="wrong"), record(id="fine"))
    guard.start()
    guard.review_all()
    delete_upload(guard, pk)
    assert {"stale", "veto"} <= set(guard.blockers)
    assert guard.start()["attempt"]["try_number"] == 2
    guard.review_all()
    assert (guard.blockers, guard.read()["records"]) == (["veto"], 60)
    assert guard.send(record(id="fine"))["accepted"] == 1


def test_an_upload_stays_while_it_breaks_a_limit_or_carries_a_sign_off(guard, upload):
    good = upload(*clean_traffic())
    guard.start()
    guard.review_all()
    guard.enforce()
    assert "being enforced" in str(delete_upload(guard, good, 409))
    slow = upload(*clean_traffic(5, elapsed_ms=5000))
    guard.start(max_p95_ms=9000)
    assert "P95 latency" in str(delete_upload(guard, slow, 409))
    assert guard.read()["records"] == 54


def test_a_reload_stores_an_upload_only_once(signed_in):
    browser = signed_in("editor")
    for _ in range(2):
        file = SimpleUploadedFile("day.jsonl", json.dumps(record()).encode())
        browser.post("/purposes/upload/", {"file": file, "csrfmiddlewaretoken": "of one page"})
    assert Record.objects.count() == 1


def test_deleting_a_purpose_buys_no_fresh_start(guard):
    guard.send(private("allow", "deny", id="wrong"), record(), receipt("executed", decision_id="wrong"))
    guard.start()
    guard.review_all()
    guard.call("DELETE")
    guard.call("GET", status=404)
    assert (guard.client.get("/api/v1/purposes").json(), tables_with(SECRET)) == ([], [])
    guard.send(*clean_traffic(30), record(id="wrong"))
    assert (guard.read()["records"], len(guard.read("/records?page=2")["records"])) == (61, 11)
    assert guard.start()["attempt"]["try_number"] == 2
    guard.review_all()
    assert guard.blockers == ["veto"]
    assert [event["action"] for event in guard.read("/audit-log")][2:4] == ["deleted", "created"]


def test_deleting_a_purpose_lowers_no_enforcement(guard):
    guard.send(record())
    guard.call("DELETE")
    guard.send(record(mode="ENFORCE"))
    assert guard.read("/policy")["is_default_mode"]
    assert "by its own setting" in str(guard.call("DELETE", status=409))
    guard.call("POST", "/override", reason="An incident")
    assert "being enforced" in str(guard.call("DELETE", status=409))


def test_a_worker_empties_a_large_purpose_and_never_the_next_of_its_name(guard, monkeypatch):
    monkeypatch.setattr(purposes, "FEW_LINES", 0)
    guard.send(*clean_traffic(40))
    assert guard.call("DELETE") == {"state": "deleting"}
    assert "being deleted" in guard.send(record())["rejected"][0]["reason"]
    [pk] = purposes.PURPOSE_DELETIONS.waiting()
    purposes.finish_deleting(pk)
    assert (Record.objects.count(), Cohort.objects.count(), Tally.objects.count()) == (0, 0, 0)
    guard.send(record())
    purposes.finish_deleting(pk)
    assert guard.read()["records"] == Record.objects.count() == 1


def test_the_page_does_all_three(guard, upload, signed_in):
    pk, admin = upload(record(id="a"), record(id="b")), signed_in("admin")
    purpose = Purpose.objects.get().pk
    assert "Name that too" in admin.post("/purposes/data/", {"ids": "a"}).text
    page = admin.post("/purposes/data/", {"ids": "a\r\n\r\nz", "purpose": purpose}, follow=True).text
    assert "Erased the input of 1 record." in page
    assert "Nothing is stored under z." in page
    assert "was erased on" in admin.get(Record.objects.get(key="a").get_absolute_url()).text
    assert "day.jsonl is deleted." in admin.post(f"/purposes/uploads/{pk}/delete/", follow=True).text
    assert "no purpose called" in admin.post("/purposes/delete/", {"name": "Guard"}, follow=True).text
    assert "Purpose deleted" in admin.post("/purposes/delete/", {"name": "guard"}, follow=True).text


def test_a_mistake_cannot_be_corrected_away_once_its_input_is_erased(guard):
    guard.send(record("allow", "deny", id="wrong"))
    guard.start()
    [item] = guard.review_all()
    erase(guard, purpose="guard", ids=["wrong"])
    guard.correct(item, "allow", status=409)
