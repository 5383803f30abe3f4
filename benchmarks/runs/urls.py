from django.urls import path

from benchmarks.runs import pages

urlpatterns = [
    path("runs/", pages.runs, name="runs"),
    path("runs/new/", pages.new_run, name="new-run"),
    path("runs/estimate/<int:dataset_id>/", pages.run_estimate, name="run-estimate"),
    path("runs/<int:run_id>/progress/", pages.run_progress, name="run-progress"),
    path("runs/<int:run_id>/cancel/", pages.cancel, name="cancel-run"),
    path("runs/<int:run_id>/resume/", pages.resume, name="resume-run"),
    path("runs/<int:run_id>/start-over/", pages.start_over, name="start-run-over"),
    path("runs/<int:run_id>/add-backends/", pages.add_backends, name="add-run-backends"),
    path("runs/<int:run_id>/add-backends/estimate/", pages.estimate_added, name="estimate-added"),
    path("runs/<int:run_id>/rescore/", pages.rescore, name="rescore-run"),
    path("runs/<int:run_id>/delete/", pages.delete, name="delete-run"),
]
