from django.urls import path

from benchmarks.reports import pages

urlpatterns = [
    path("runs/<int:run_id>/", pages.comparison, name="run"),
    path("runs/<int:run_id>/charts/<slug:name>/", pages.chart, name="run-chart"),
    path("runs/<int:run_id>/by/<slug:name>/", pages.breakdown, name="run-breakdown"),
    path("runs/<int:run_id>/confusion/", pages.mix_ups, name="run-confusion"),
    path("runs/<int:run_id>/cases/", pages.cases, name="run-cases"),
    path("runs/<int:run_id>/cases/<int:position>/", pages.case, name="run-case"),
    path("runs/<int:run_id>/versus/", pages.versus, name="run-versus"),
]
