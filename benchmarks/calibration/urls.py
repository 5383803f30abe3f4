from django.urls import path

from benchmarks.calibration import pages

urlpatterns = [
    path("runs/<int:run_id>/threshold/", pages.threshold, name="run-threshold"),
    path("runs/<int:run_id>/threshold/setting/", pages.setting, name="threshold-setting"),
    path("runs/<int:run_id>/threshold/held-out/", pages.held_out_figures, name="threshold-held-out"),
    path("runs/<int:run_id>/threshold/reliability/", pages.reliability, name="threshold-reliability"),
    path("runs/<int:run_id>/threshold/save/", pages.save, name="save-policy"),
]
