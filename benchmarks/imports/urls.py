from django.urls import path

from benchmarks.imports import pages

urlpatterns = [
    path("runs/import/", pages.upload, name="import-results"),
    path("runs/import/<slug:key>/", pages.preview, name="preview-results"),
]
