from django.urls import path

from judgments.verdicts import pages, rosters

urlpatterns = [
    path("verdicts/", pages.verdicts, name="verdicts"),
    path("verdicts/import/", pages.import_record, name="import-verdict"),
    path("verdicts/requirements/new/", rosters.new_roster, name="new-roster"),
    path("verdicts/requirements/<int:pk>/", rosters.roster, name="roster"),
    path("verdicts/requirements/<int:pk>/edit/", rosters.new_roster, name="edit-roster"),
    path("verdicts/requirements/<int:pk>/judge/", rosters.judge, name="judge"),
    path("verdicts/<int:pk>/", pages.verdict, name="verdict"),
    path("verdicts/<int:pk>/progress/", pages.progress, name="verdict-progress"),
    path("verdicts/<int:pk>/export/", pages.export, name="export-verdict"),
    path("verdicts/<int:pk>/original/", pages.original, name="verdict-original"),
    path("verdicts/<int:pk>/reliance/", pages.decide_reliance, name="decide-reliance"),
    path("verdicts/<int:pk>/cancel/", pages.cancel, name="cancel-verdict"),
    path("verdicts/<int:pk>/delete/", pages.delete, name="delete-verdict"),
    path("verdicts/<int:pk>/again/", pages.again, name="judge-again"),
    path("verdicts/<int:pk>/replay/", pages.replay, name="replay-verdict"),
]
