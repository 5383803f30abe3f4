from django.urls import include, path

from judgments.purposes import pages
from judgments.purposes.challenger import pages as challenger
from judgments.purposes.erasing import pages as erasing
from judgments.purposes.gate import pages as gate
from judgments.purposes.ingest import pages as ingest
from judgments.purposes.modes import pages as modes
from judgments.purposes.reviews import pages as reviews
from judgments.purposes.traffic import pages as traffic
from judgments.purposes.watch import pages as watch

of_one_purpose = [
    path("", pages.purpose_page, name="purpose"),
    path("policy/", pages.set_policy, name="purpose-policy"),
    path("charts/<slug:name>/", traffic.chart, name="purpose-chart"),
    path("records/", traffic.record_list, name="records"),
    path("records/<int:record_pk>/", traffic.record_page, name="record"),
    path("records/<int:record_pk>/hand-pick/", reviews.hand_pick, name="hand-pick"),
    path("attempts/new/", gate.new_attempt, name="new-attempt"),
    path("review/", reviews.review, name="review"),
    path("review/give-up-inputs/", reviews.give_up_inputs, name="give-up-inputs"),
    path("reviews/", reviews.review_list, name="reviews"),
    path("reviews/<int:item>/correct/", reviews.correct, name="review-correct"),
    path("reviews/<int:item>/lift-veto/", reviews.lift_veto, name="lift-veto"),
    path("enforce/", modes.enforce, name="enforce"),
    path("override/", modes.override, name="override"),
    path("shadow/", modes.stop_enforcing, {"mode": "SHADOW"}, name="to-shadow"),
    path("off/", modes.stop_enforcing, {"mode": "OFF"}, name="to-off"),
    path("challenger/", challenger.challenger_page, name="challenger"),
    path("challenger/name/", challenger.name, name="name-challenger"),
    path("challenger/resume/", challenger.resume, name="resume-challenger"),
    path("challenger/withdraw/", challenger.withdraw, name="withdraw-challenger"),
    path("challenger/promote/", challenger.promote, name="promote-challenger"),
    path("challenger/end-handover/", challenger.end_handover, name="end-handover"),
    path("watch/", watch.change_watch, name="change-watch"),
    path("attempts/<int:number>/promise/", watch.promise, name="watch-promise"),
    path("alerts/", watch.alert_list, name="alerts"),
    path("alerts/<int:alert_pk>/", watch.alert_page, name="alert"),
    path("alerts/<int:alert_pk>/acknowledge/", watch.acknowledge, name="acknowledge"),
    path("audit-log/", modes.audit_log, name="audit-log"),
    path("evidence/", modes.evidence, name="purpose-evidence"),
]

urlpatterns = [
    path("purposes/", pages.purpose_list, name="purposes"),
    path("purposes/new/", pages.new_purpose, name="new-purpose"),
    path("purposes/upload/", ingest.upload, name="upload-records"),
    path("purposes/data/", erasing.take_data_out, name="take-data-out"),
    path("purposes/uploads/<int:pk>/delete/", erasing.remove_upload, name="delete-upload"),
    path("purposes/delete/", erasing.remove_purpose, name="delete-purpose"),
    path("purposes/timeline/", traffic.timeline, name="timeline"),
    path("purposes/<int:pk>/", include(of_one_purpose)),
]
