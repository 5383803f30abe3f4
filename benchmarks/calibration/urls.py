from django.urls import path

from benchmarks.calibration import pages

urlpatterns = [
    path("runs/<int:run_id>/threshold/", pages.threshold, name="run-threshold"),
    path("runs/<int:run_id>/threshold/setting/", pages.setting, name="threshold-setting"),
    path("runs/<int:run_id>/threshold/held-out/", pages.held_out_figures, name="threshold-held-out"),
    path("runs/<int:run_id>/threshold/reliability/", pages.reliability, name="threshold-reliability"),
    path("runs/<int:run_id>/threshold/classes/", pages.classes, name="threshold-classes"),
    path("runs/<int:run_id>/threshold/ways-forward/", pages.ways, name="threshold-ways"),
    path("runs/<int:run_id>/threshold/savings/", pages.savings, name="threshold-savings"),
    path("runs/<int:run_id>/threshold/cases/", pages.cases, name="threshold-cases"),
    path("runs/<int:run_id>/suspect-labels/", pages.suspects, name="suspect-labels"),
    path("runs/<int:run_id>/suspect-labels/check/", pages.second_look, name="second-look"),
    path("runs/<int:run_id>/suspect-labels/score-again/", pages.score_again, name="score-again"),
    path("policies/<int:policy_id>/run/", pages.run_of_policy, name="policy-run"),
    path("runs/<int:run_id>/threshold/save/", pages.save, name="save-policy"),
]
