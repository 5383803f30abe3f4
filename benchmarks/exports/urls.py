from django.urls import path

from benchmarks.exports import pages

urlpatterns = [
    path("runs/<int:run_id>/export.<slug:extension>", pages.export_run, name="run-export"),
    path("runs/exports/<int:pk>/", pages.follow_export, name="export"),
    path("runs/exports/<int:pk>/file", pages.download_export, name="download-export"),
]
