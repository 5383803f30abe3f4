from django.urls import path

from benchmarks.run_labelling import pages

urlpatterns = [
    path("runs/<int:run_id>/labelling/", pages.overview, name="run-labelling"),
    path("runs/<int:run_id>/labelling/start/", pages.start, name="start-run-labelling"),
    path("runs/<int:run_id>/labelling/label/", pages.label, name="label-run"),
    path("runs/<int:run_id>/labelling/save/", pages.save, name="save-labelled-policy"),
]
