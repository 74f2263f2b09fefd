"""An event's labels: they are part of its content, and go on its job."""

import pytest
from support.jobs import send, shop
from support.sql import sql

import earmark


def test_labels_are_normalised_and_kept_with_the_delivery_and_the_job(ledger, database):
    shop(ledger)
    job = ledger.job(send(ledger, "E1", labels={"order": 1001, "customer": " zoe@x.test\n"}).job_id)
    labels = {"customer": "zoe@x.test", "order": "1001"}
    assert job.labels == job.event.labels == ledger.events()[0].labels == labels
    assert ledger.job(send(ledger, "E2").job_id).labels == {}
    assert send(ledger, "E1", labels=labels).outcome == "duplicate"
    assert send(ledger, "E1", labels={"customer": "zoe@y.test"}).outcome == "conflict"
    assert send(ledger, "E1").outcome == "conflict"
    assert "zoe" not in str(sql(database, "SELECT subject, facts FROM journal"))
    assert len({job, job.event, ledger.events()[0]}) == 3


def test_a_job_that_coalesces_takes_the_newest_events_labels(ledger):
    shop(ledger, overlap="coalesce")
    job_id = send(ledger, "E1", 1, labels={"customer": "c1", "order": "A"}).job_id
    assert send(ledger, "E2", 1, labels={"customer": "c2"}).job_id == job_id
    assert ledger.job(job_id).labels == {"customer": "c2"}


def test_an_event_without_the_new_fields_has_the_first_releases_digest_and_json(ledger):
    event = earmark.Event(id="refused", workflow="none", data={"n": 1}, labels={}, spend_from=None)
    ledger.deliver("feed", event)
    # From the stored ledger of format 1.
    released = "631ef170a738a77d32f1a421827a4629944f2596886dc4c09460f75549948356"
    assert ledger.events()[0].digest == released
    assert not {"labels", "spend_from"} & event.model_dump().keys()


@pytest.mark.parametrize("labels", [{"customer": " "}, {"Customer": "c1"}, {"budget": "x"}, "c1"])
def test_bad_labels_are_refused(labels):
    with pytest.raises(earmark.InvalidInput, match="Event: labels"):
        earmark.Event(id="E1", workflow="restock", labels=labels)
